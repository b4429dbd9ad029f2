//! Which share of each table's partitions the memory of cells has room for.

const MOST_HALVINGS: u32 = 10;
/// A share does not grow for this many rounds after it has been cut.
const CALM_ROUNDS: u32 = 20;

#[derive(Default)]
pub struct Share {
    halvings: u32,
    calm_rounds: u32,
    /// The scopes that the table has added in this round.
    pub used: u64,
}

impl Share {
    /// A smaller share is part of a larger one, so its partitions' history has no holes.
    pub fn has(&self, partition: u64) -> bool {
        partition.leading_zeros() >= self.halvings
    }

    pub fn ratio(&self) -> f64 {
        1.0 / f64::from(1 << self.halvings)
    }
}

/// Ends a round. The busiest tables give way first, until the next round would add no more than
/// `room` scopes or, if the follower is behind, half as many as this one.
pub fn rebalance(mut shares: Vec<&mut Share>, room: u64, is_behind: bool) {
    let mut total: u64 = shares.iter().map(|share| share.used).sum();
    let room = if is_behind { room.min(total / 2) } else { room };
    while total > room {
        let reducible = (shares.iter_mut()).filter(|it| it.halvings < MOST_HALVINGS && it.used > 0);
        let Some(busiest) = reducible.max_by_key(|share| share.used) else {
            break;
        };
        total -= busiest.used.div_ceil(2);
        **busiest = Share {
            halvings: busiest.halvings + 1,
            calm_rounds: 0,
            used: busiest.used / 2,
        };
    }
    for share in shares {
        let used = std::mem::take(&mut share.used);
        if share.calm_rounds < CALM_ROUNDS {
            share.calm_rounds += 1;
        } else if share.halvings > 0 && !is_behind && total + used <= room * 3 / 4 {
            (share.halvings, total) = (share.halvings - 1, total + used);
        }
    }
}

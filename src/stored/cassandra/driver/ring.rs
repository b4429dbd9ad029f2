//! A walk round the token ring in bounded steps. Pure.

/// The most ranges to read in one scan. At the widest span they make a lap, plus one for the
/// range that the end of the ring cuts short.
pub const MAX_STEPS: usize = 17;
const WIDEST: u64 = 1 << 60;
const NARROWEST: u64 = 1 << 40;
const FIRST: u64 = 1 << 52;
const GROWTH: u64 = 16;

/// The Murmur3 tokens above `after`, up to and including `last`. It never wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub after: i64,
    pub last: i64,
}

impl Range {
    pub fn only(token: i64) -> Self {
        Self {
            after: token.saturating_sub(1),
            last: token,
        }
    }
}

/// The span adapts to the table: without an upper bound, a query on a sparse table would visit
/// every node, and with a fixed one it would find next to nothing.
#[derive(Debug)]
pub struct Walk {
    position: i64,
    span: u64,
}

impl Walk {
    pub fn starting_at(position: i64) -> Self {
        let mut walk = Self {
            position: 0,
            span: FIRST,
        };
        walk.move_to(position);
        walk
    }

    pub fn next_range(&self) -> Range {
        Range {
            after: self.position,
            last: self.position.saturating_add_unsigned(self.span),
        }
    }

    /// The whole range was read.
    pub fn finished(&mut self) {
        self.move_to(self.next_range().last);
        self.span = self.span.saturating_mul(GROWTH).min(WIDEST);
    }

    /// The row limit was reached at this token.
    pub fn stopped_at(&mut self, token: i64) {
        self.move_to(token);
    }

    /// The read failed, perhaps on tombstones. It is not repeated, and the next is smaller.
    pub fn failed(&mut self) {
        self.move_to(self.next_range().last);
        self.span = (self.span / GROWTH).max(NARROWEST);
    }

    fn move_to(&mut self, token: i64) {
        self.position = if token == i64::MAX { i64::MIN } else { token };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_table_is_soon_read_whole_in_every_scan() {
        for start in [i64::MIN, -1, 12_345, i64::MAX - 1, i64::MAX] {
            let mut walk = Walk::starting_at(start);
            (0..MAX_STEPS).for_each(|_| walk.finished());

            let mut covered = 0;
            for _ in 0..MAX_STEPS {
                let Range { after, last } = walk.next_range();
                assert!(after < last);
                covered += u128::from(last.abs_diff(after));
                walk.finished();
            }
            assert!(covered >= u128::from(u64::MAX), "{start}");
        }
    }

    #[test]
    fn a_failed_range_is_skipped_and_the_next_is_smaller() {
        let mut walk = Walk::starting_at(0);
        let failed = walk.next_range();
        walk.failed();
        let next = walk.next_range();
        assert_eq!(next.after, failed.last);
        assert!(next.last - next.after < failed.last - failed.after);
    }

    #[test]
    fn a_full_page_resumes_after_its_last_token() {
        let mut walk = Walk::starting_at(0);
        walk.stopped_at(77);
        assert_eq!(walk.next_range().after, 77);
    }
}

//! A random cluster: its hosts, network, servers and lists.

use clockskew_exporter::skew::Nanos;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{magnitude, right_offset, signed};
use crate::world::{Address, Dice, Network, Plan, Server, Turns, Zones, ms, name};

/// Anything from a quiet LAN to lossy, lopsided links between up to three sites.
pub fn network(dice: &mut Dice, machines: usize) -> Network {
    let sites = *[1, 1, 1, 2, 2, 3].choose(dice).unwrap();
    Network {
        sites: (0..machines).map(|_| dice.random_range(0..sites)).collect(),
        near: ms(magnitude(dice, 0.005..0.5)),
        far: ms(magnitude(dice, 0.5..200.0)),
        queued: Nanos::ZERO,
        uplinks: (0..machines)
            .map(|_| ms(magnitude(dice, 0.001..2.0)))
            .collect(),
        jitter: ms(magnitude(dice, 0.001..2.0)),
        late: magnitude(dice, 0.001..0.2),
        lateness: ms(magnitude(dice, 1.0..2_000.0)),
        loss: magnitude(dice, 0.0001..0.3),
        duplication: magnitude(dice, 0.0001..0.05),
        cuts: Vec::new(),
    }
}

pub fn plan(dice: &mut Dice, interval: Nanos) -> Plan {
    let hosts = match dice.random_range(0..400) {
        0 => dice.random_range(33..=40),
        1..40 => dice.random_range(7..=10),
        _ => dice.random_range(2..=6),
    };
    let homes: Vec<_> = (0..hosts).map(|_| right_offset(dice)).collect();
    let servers = *[0, 0, 1, 1, 2, 3, 3, 4, 6].choose(dice).unwrap();
    let mut plan = Plan::of(&homes).with_servers((0..servers).map(|_| server(dice)));
    plan.network = network(dice, plan.machines());
    plan.zones = *[Zones::Undeclared, Zones::Listed, Zones::Configured]
        .choose(dice)
        .unwrap();
    plan.tier_by_site = dice.random();
    plan.unstamped = (0..hosts).filter(|_| dice.random_bool(0.2)).collect();
    plan.settings.probes.interval = interval;
    let peers = &mut plan.settings.peers;
    if (7..=10).contains(&hosts) {
        (peers.mesh_limit, peers.witnesses) = (5, dice.random_range(2..=4));
    }
    muddle_the_tier(dice, &mut plan);
    muddle_the_list(dice, &mut plan);
    plan
}

/// Most servers are right, which is to say no further off than they admit.
fn server(dice: &mut Dice) -> Server {
    let mut server = Server::ahead_by(0.0);
    server.root_delay = ms(magnitude(dice, 0.01..2.0));
    server.root_dispersion = ms(magnitude(dice, 0.01..2.0));
    match dice.random_range(0..8) {
        0 => server.root_dispersion = ms(magnitude(dice, 2.0..10_000.0)),
        1 => server.root_delay = ms(magnitude(dice, 2.0..200.0)),
        2 => server.precision = dice.random_range(-10..=-4),
        _ => {}
    }
    let share = dice.random_range(-2.0..2.0_f64).clamp(-1.0, 1.0);
    server.offset = match dice.random_bool(0.1) {
        true => ms(signed(dice, 1.0..10_000.0)),
        false => server.root_distance().scale(share),
    };
    server
}

fn muddle_the_tier(dice: &mut Dice, plan: &mut Plan) {
    let servers = plan.hosts.len()..plan.machines();
    if servers.len() >= 2 && !plan.tier_by_site && dice.random_bool(0.3) {
        let pooled = dice.random_range(2..=servers.len());
        let addresses: Vec<_> = servers.clone().take(pooled).map(Address::of).collect();
        let pool = plan.register("pool.example", &addresses);
        plan.tier.splice(..pooled, [pool]);
    }
    if !servers.is_empty() && dice.random_bool(0.3) {
        let address = Address::of(dice.random_range(servers));
        for alias in ["ntp-a.example", "ntp-b.example"] {
            let alias = plan.register(alias, &[address]);
            plan.tier.push(alias);
        }
    }
    if dice.random_bool(0.15) {
        plan.tier.push(Address::Loopback.target());
    }
}

fn muddle_the_list(dice: &mut Dice, plan: &mut Plan) {
    let hosts = plan.hosts.len();
    let original = dice.random_range(0..hosts - 1);
    let other = dice.random_range(original + 1..hosts);
    if dice.random_bool(0.15) {
        // Application hosts, which list the database and are not listed.
        plan.peers.truncate(dice.random_range(1..hosts));
    }
    if dice.random_bool(0.15) {
        // Some names look like their hosts' own, and others show their host only by its answer.
        let stem = ["host", "db"].choose(dice).unwrap();
        for host in 0..plan.peers.len() {
            plan.peers[host] =
                plan.register(&format!("{stem}-{host}.example"), &[Address::of(host)]);
        }
    }
    if dice.random_bool(0.15) {
        let second = Address::Machine(dice.random_range(0..hosts), 1);
        plan.peers.push(second.target());
    }
    if dice.random_bool(0.12) {
        plan.clones.push((other, original));
    }
    if dice.random_bool(0.08) {
        // A balancer has one zone in the list, so its hosts share a site.
        plan.network.sites[other] = plan.network.sites[original];
        let turn = plan
            .settings
            .probes
            .interval
            .scale(magnitude(dice, 0.3..100.0));
        let turns = [Turns::PerRequest, Turns::Timed(turn), Turns::PerSourcePort];
        let balancer = plan.balance(&[original, other], *turns.choose(dice).unwrap());
        if dice.random() {
            plan.peers
                .retain(|peer| ![original, other].map(name).contains(peer));
        }
        plan.peers.push(balancer);
    }
    if !plan.servers.is_empty() && dice.random_bool(0.04) {
        plan.peers.push(name(hosts));
    }
    if dice.random_bool(0.15) {
        plan.discovered = plan.peers.split_off(dice.random_range(0..plan.peers.len()));
    }
}

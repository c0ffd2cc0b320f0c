//! Graphs to draw.

use causalkin_discovery::FPcmci;
use causalkin_graph::{LaggedGraph, Link};
use causalkin_scm::Warehouse;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

pub const AWKWARD_NAMES: [&str; 9] = [
    "a<b & \"c\" 'd' ]]>",
    "</text><script/>&amp;",
    "h_{d_g}",
    "скорость",
    "左車輪の角速度と右車輪の角速度の差分",
    "/robot/odometry/filtered/pose/pose/orientation/z",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
    "  padded  ",
    "",
];

pub fn link(source: &str, lag: usize, target: &str, strength: f64) -> Link {
    Link::new(source, lag, target, strength, 1e-6)
}

pub fn graph(names: &[impl ToString], links: Vec<Link>) -> LaggedGraph {
    LaggedGraph::new(names.iter().map(ToString::to_string).collect(), links).unwrap()
}

pub fn warehouse() -> LaggedGraph {
    let log = Warehouse::new().simulate().unwrap();
    FPcmci::new().max_lag(2).fit(&log).unwrap().graph().clone()
}

/// Five variables at 20 Hz, with every kind of link.
pub fn turtlebot() -> LaggedGraph {
    let names @ [forward, turn, left, right, yaw] = [
        "/cmd_vel/twist/linear/x",
        "/cmd_vel/twist/angular/z",
        "/joint_states/velocity/0",
        "/joint_states/velocity/1",
        "/robot/odometry/filtered/pose/pose/orientation/z",
    ];
    let mut links = vec![
        link(forward, 1, left, 0.31),
        link(forward, 2, left, 0.72),
        link(forward, 2, right, 0.69),
        link(turn, 2, left, -0.48),
        link(turn, 2, right, 0.51),
        link(left, 0, right, 0.22),
        link(left, 1, yaw, -0.35),
        link(right, 1, yaw, 0.37),
        link(yaw, 3, turn, 0.15),
        link(left, 1, left, 0.8),
        link(yaw, 1, yaw, 0.97),
    ];
    links[8].signed = false;
    links.iter_mut().for_each(|link| link.lag_seconds = Some(link.lag as f64 * 0.05));
    graph(&names, links)
}

/// A ring of names that could break XML or a layout.
pub fn awkward() -> LaggedGraph {
    let next = AWKWARD_NAMES.iter().cycle().skip(3);
    let links = AWKWARD_NAMES.iter().zip(next).map(|(source, target)| link(source, 1, target, 0.5));
    graph(&AWKWARD_NAMES, links.collect())
}

/// Links between any variables, so with cycles, repeats and self-links.
pub fn random(seed: u64, variables: usize, links: usize, max_lag: usize) -> LaggedGraph {
    let topics = ["/joint_states/velocity/", "/robot/odometry/filtered/pose/covariance/", "motor_"];
    let names: Vec<_> =
        (0..variables).map(|index| format!("{}{index}", topics[index % 3])).collect();
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let random_link = |_| {
        let [source, target] = [(); 2].map(|()| &names[rng.random_range(0..variables)]);
        let mut link =
            link(source, rng.random_range(0..=max_lag), target, rng.random_range(-1.0..1.0));
        link.lag_seconds = Some(link.lag as f64 * 0.02);
        if rng.random_bool(0.1) {
            (link.signed, link.strength) = (false, link.strength.abs());
        }
        link
    };
    graph(&names, (0..links).map(random_link).collect())
}

/// Graphs of many sizes and densities.
pub fn assorted() -> Vec<LaggedGraph> {
    let sizes =
        [(1, 2, 3), (2, 8, 2), (5, 8, 3), (5, 60, 1_000), (12, 14, 1), (40, 50, 3), (40, 140, 5)];
    let seeded = |seed| sizes.map(|(variables, links, lag)| random(seed, variables, links, lag));
    (0..6).flat_map(seeded).chain([turtlebot(), awkward()]).collect()
}

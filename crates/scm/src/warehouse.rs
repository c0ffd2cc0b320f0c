use std::f64::consts::TAU;

use causalkin_core::{Error, Result, TimeSeries};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const STEP_SECONDS: f64 = 0.2;
/// The side of the square floor, in metres.
const FLOOR: f64 = 12.0;
const WALKING_SPEED: f64 = 1.4;
const ROBOT_SPEED: f64 = 1.0;
/// A goal counts as reached within this many metres.
const REACH: f64 = 0.4;
const ROW_LIMIT: usize = 100_000_000;

const NAMES: [&str; 7] = [
    "speed",
    "goal_distance",
    "risk",
    "shelf_load",
    "shelf_temperature",
    "bystander_speed",
    "bystander_sway",
];

/// A person who walks from goal to goal and avoids a robot, logged at 5 Hz.
///
/// | Variable | Mechanism |
/// |---|---|
/// | `speed` | relaxes to walking pace, and falls near the goal and under risk |
/// | `goal_distance` | falls by the distance walked, and jumps when a new goal is chosen |
/// | `risk` | builds up with speed while the robot is near |
/// | `shelf_load`, `shelf_temperature`, `bystander_speed`, `bystander_sway` | drift by themselves |
///
/// The positions of the person and the robot are not logged.
///
/// ```
/// # use causalkin_scm::Warehouse;
/// let log = Warehouse::new().rows(500).seed(7).simulate()?;
/// assert_eq!(log.column("risk")?.len(), 500);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warehouse {
    rows: usize,
    seed: u64,
}

impl Default for Warehouse {
    fn default() -> Self {
        Self { rows: 3_000, seed: 0 }
    }
}

impl Warehouse {
    /// The true links between different variables, as `(source, lag, target)`.
    pub const LINKS: [(&str, usize, &str); 4] = [
        ("speed", 1, "goal_distance"),
        ("speed", 1, "risk"),
        ("goal_distance", 1, "speed"),
        ("risk", 1, "speed"),
    ];

    /// Ten minutes with seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// The length of the log. Default 3,000; range 1 to 100 million.
    #[must_use]
    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    /// The seed of the goals and the noise. Default 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs the scenario.
    ///
    /// # Errors
    /// [`Error::InvalidSetting`] if the number of rows is out of range.
    pub fn simulate(&self) -> Result<TimeSeries> {
        Error::check_setting(
            (1..=ROW_LIMIT).contains(&self.rows),
            "rows",
            self.rows,
            "from 1 to 100 million",
        )?;
        let mut scene = Scene::new(ChaCha8Rng::seed_from_u64(self.seed));
        let mut columns = NAMES.map(|_| Vec::with_capacity(self.rows));
        for _ in 0..self.rows {
            columns.iter_mut().zip(scene.step()).for_each(|(column, value)| column.push(value));
        }
        TimeSeries::from_columns(NAMES.into_iter().zip(columns))?.with_step_seconds(STEP_SECONDS)
    }
}

/// Someone on the way to a goal, placed by their distance and direction from it.
struct Walker {
    goal: [f64; 2],
    distance: f64,
    direction: f64,
}

impl Walker {
    fn starting_at(position: [f64; 2], rng: &mut ChaCha8Rng) -> Self {
        let goal = [(); 2].map(|()| rng.random_range(0.0..FLOOR));
        let (east, north) = (position[0] - goal[0], position[1] - goal[1]);
        Self { goal, distance: east.hypot(north), direction: north.atan2(east) }
    }

    fn position(&self) -> [f64; 2] {
        let (north, east) = self.direction.sin_cos();
        [self.goal[0] + self.distance * east, self.goal[1] + self.distance * north]
    }

    fn advance(&mut self, metres: f64, rng: &mut ChaCha8Rng) {
        if self.distance < REACH {
            *self = Self::starting_at(self.position(), rng);
        } else {
            self.distance -= metres;
        }
    }
}

struct Scene {
    rng: ChaCha8Rng,
    person: Walker,
    robot: Walker,
    speed: f64,
    risk: f64,
    idle: [f64; 4],
}

impl Scene {
    fn new(mut rng: ChaCha8Rng) -> Self {
        let person = Walker::starting_at([0.0; 2], &mut rng);
        let robot = Walker::starting_at([FLOOR; 2], &mut rng);
        Self { rng, person, robot, speed: 0.0, risk: 0.0, idle: [0.0; 4] }
    }

    /// Moves on by one row and returns it, in the order of [`NAMES`].
    fn step(&mut self) -> [f64; 7] {
        let (speed, risk) = (self.speed, self.risk);
        let ([person_x, person_y], [robot_x, robot_y]) =
            (self.person.position(), self.robot.position());
        let (east, north) = (robot_x - person_x, robot_y - person_y);
        let nearness = (-east.hypot(north) / 6.0).exp();

        let wanted = WALKING_SPEED * (self.person.distance / 1.5).tanh() / (1.0 + risk.max(0.0));
        self.speed += 0.4 * (wanted - speed) + self.noise(0.08);
        self.risk = 0.4 * risk + 0.6 * speed * nearness + self.noise(0.15);
        // The person sidesteps along a circle around the goal, away from the robot.
        let side = (north.atan2(east) - self.person.direction).sin().signum();
        let sidestep = side * 0.3 * risk * STEP_SECONDS / self.person.distance.max(1.0);
        self.person.direction = (self.person.direction - sidestep).rem_euclid(TAU);
        let stride = speed * STEP_SECONDS + self.noise(0.02);
        self.person.advance(stride, &mut self.rng);
        self.robot.advance(ROBOT_SPEED * STEP_SECONDS, &mut self.rng);

        for (index, memory) in [0.98, 0.95, 0.8, 0.5].into_iter().enumerate() {
            self.idle[index] = memory * self.idle[index] + self.noise(0.1);
        }
        let [load, temperature, pace, sway] = self.idle;
        [
            self.speed,
            self.person.distance,
            self.risk,
            40.0 + load,
            18.0 + temperature,
            0.7 + pace,
            sway,
        ]
    }

    fn noise(&mut self, deviation: f64) -> f64 {
        deviation * self.rng.sample::<f64, _>(StandardNormal)
    }
}

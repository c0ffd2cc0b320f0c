//! Trees, forests and effects for each unit, against simulated truth and on bad input.

mod support;

use std::time::Duration;

use causalkin_core::{Control, Error, NoticeKind, Result, Run, Table};
use causalkin_inference::*;
use causalkin_scm::{Equation, Noise, Scm};
use nalgebra::DMatrix;
use support::treatment;

fn expit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn run() -> Run {
    Control::default().start().unwrap()
}

/// Covariates, then `t` and `y`, with each row's true effect.
#[derive(Clone)]
struct World {
    columns: Vec<Vec<f64>>,
    truth: Vec<f64>,
}

/// The log-odds of treatment, the mean outcome of a control, and the effect.
type Mechanism = fn(&[f64]) -> [f64; 3];

const SMOOTH: Mechanism =
    |x| [0.6 * x[0] - 0.4, x[0] + (2.0 * x[2]).sin(), 2.0 * expit(2.0 * x[0]) + 0.3 * x[1]];
const CURVED: Mechanism = |x| [x[0].abs() - 0.8, 2.0 * x[0].abs() + x[1], 1.0];
const PRODUCT: Mechanism =
    |x| [(2.0 * x[0]).sin(), x[0] * x[2] + x[1] * x[1] + (2.0 * x[0]).sin(), 1.0 + x[0] * x[1]];
const RISKS: Mechanism = |x| [0.5 * x[1], 0.1 + 0.4 * expit(x[1]), 0.4 * f64::from(x[0] > 0.0)];

impl World {
    fn new(mechanism: Mechanism, rows: usize, seed: u64) -> Self {
        Self::drawn(mechanism, rows, seed, false)
    }

    fn drawn(mechanism: Mechanism, rows: usize, seed: u64, binary: bool) -> Self {
        let covariates = ["a", "b", "c", "d"];
        let mean = move |x: &[f64]| mechanism(x)[1] + x[4] * mechanism(x)[2];
        let (y, causes) = (Equation::new("y"), covariates.into_iter().chain(["t"]));
        let y = if binary {
            y.function(causes, move |x, u| f64::from(u < mean(x))).noise(Noise::uniform(0.0, 1.0))
        } else {
            y.additive(causes, mean)
        };
        let t = treatment(covariates, move |x| mechanism(x)[0]);
        let effect = Equation::new("effect").exactly(covariates, move |x| mechanism(x)[2]);
        let model = Scm::new(covariates.map(Equation::new).into_iter().chain([t, y, effect]));
        let table = model.unwrap().sample(rows, seed).unwrap();
        let mut columns: Vec<_> = table.columns().map(<[_]>::to_vec).collect();
        Self { truth: columns.pop().unwrap(), columns }
    }

    fn table(&self) -> Table {
        let names = ["a", "b", "c", "d", "t", "y", "episode"];
        Table::from_columns(names.into_iter().zip(self.columns.clone())).unwrap()
    }

    fn study(&self) -> Study {
        Study::new(&self.table(), "t", "y")
    }

    fn rows(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let pick = |values: &Vec<f64>| rows.clone().map(|row| values[row]).collect();
        Self { columns: self.columns.iter().map(pick).collect(), truth: pick(&self.truth) }
    }

    fn root_pehe(&self, effects: &[Option<f64>]) -> f64 {
        Accuracy::of(effects, &self.truth, &self.columns[4]).unwrap().root_pehe
    }

    /// The share of the units' 95% intervals that hold the truth.
    fn coverage(&self, effect: &Effect) -> f64 {
        let (effects, errors) = (all(&effect.unit_effects), all(&effect.unit_standard_errors));
        let holds = |&at: &usize| (effects[at] - self.truth[at]).abs() < 1.96 * errors[at];
        (0..effects.len()).filter(holds).count() as f64 / effects.len() as f64
    }
}

fn all(values: &Option<Vec<Option<f64>>>) -> Vec<f64> {
    values.iter().flatten().map(|value| value.unwrap()).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn holds(effect: &Effect, truth: f64) -> f64 {
    f64::from(effect.interval.is_some_and(|[low, high]| low < truth && truth < high))
}

fn forest() -> CausalForest {
    CausalForest::new().trees(200)
}

fn bart() -> CausalBart {
    CausalBart::new().trees(25).chains(2).sweeps(200)
}

fn learners() -> Vec<Box<dyn Learner>> {
    vec![
        Box::new(Cart::new()),
        Box::new(RandomForest::new()),
        Box::new(Bart::new().trees(20).chains(1)),
        Box::new(Boosting::new()),
    ]
}

/// Each method, with the root PEHE that it must beat where a constant effect has 0.7.
fn methods() -> Vec<(Box<dyn EffectEstimator>, f64)> {
    vec![
        (Box::new(forest()), 0.3),
        (Box::new(bart()), 0.25),
        (Box::new(XLearner::new(Bart::new().trees(20).chains(1).sweeps(200))), 0.35),
        (Box::new(SLearner::new(RandomForest::new())), 0.4),
        (Box::new(TLearner::new(RandomForest::new())), 0.5),
        (Box::new(XLearner::new(RandomForest::new())), 0.4),
        (Box::new(XLearner::new(Cart::new())), 0.55),
        (Box::new(XLearner::new(Boosting::new())), 0.35),
    ]
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(worst < 1e-6 && found.iter().all(|value| value.is_finite()), "off by {worst}");
}

#[test]
fn effects_are_found_for_seen_and_new_units() -> Result<()> {
    let (seen, new) = (World::new(SMOOTH, 4_000, 1), World::new(SMOOTH, 1_000, 2));
    for (at, (method, bound)) in methods().into_iter().enumerate() {
        let effect = method.fit(&seen.study())?;
        let own = seen.root_pehe(effect.unit_effects.as_ref().unwrap());
        let others = new.root_pehe(&effect.predict(&new.table())?);
        assert!(own < bound && others < bound, "method {at}: {own} and {others}");
    }
    Ok(())
}

#[test]
fn an_effect_that_no_single_covariate_shows_is_found() -> Result<()> {
    let (seen, new) = (World::new(PRODUCT, 4_000, 12), World::new(PRODUCT, 1_000, 13));
    // Trees predict a constant past their last split, where the product keeps growing.
    let is_central = |&row: &usize| new.columns[..2].iter().all(|x| x[row].abs() < 2.5);
    let central = new.rows((0..1_000).filter(is_central));
    let errors = |effect: Effect| {
        [&new, &central].map(|rows| rows.root_pehe(&effect.predict(&rows.table()).unwrap()))
    };
    let forest = errors(forest().fit(&seen.study())?);
    let bart = errors(CausalBart::new().fit(&seen.study())?);
    // The effect's spread is 1, and only the forest's regression follows it into the tails.
    assert!(forest[0] < 0.35 && bart[0] < 0.4 && bart[1] < 0.35, "{forest:?} {bart:?}");
    Ok(())
}

#[test]
fn bart_beats_one_tree_a_line_and_the_forest() -> Result<()> {
    let bump: Mechanism = |x| {
        [
            0.7 * x[0] * x[1],
            2.0 * (x[0] * x[1]).tanh() + x[3],
            3.0 * (-x[0] * x[0]).exp() + x[2].sin(),
        ]
    };
    let (seen, new) = (World::new(bump, 4_000, 15), World::new(bump, 1_000, 16));
    let error = |method: &dyn EffectEstimator| -> Result<f64> {
        Ok(new.root_pehe(&method.fit(&seen.study())?.predict(&new.table())?))
    };
    let (own, forest) = (error(&CausalBart::new().chains(2))?, error(&forest())?);
    let [tree, line] = [error(&TLearner::new(Cart::new()))?, error(&TLearner::new(Linear))?];
    assert!(own < 0.5 * tree && own < 0.3 * line && own < forest, "{own} {tree} {line} {forest}");
    Ok(())
}

#[test]
fn many_idle_covariates_do_not_shrink_the_forests_effect() -> Result<()> {
    let idle = (0..60).map(|at| Equation::new(format!("x{at}")));
    let rest =
        [treatment(["x0"], |x| 0.5 * x[0]), Equation::new("y").linear([("x0", 1.0), ("t", 10.0)])];
    let table = Scm::new(idle.chain(rest))?.sample(600, 1)?;
    let effect = forest().fit(&Study::new(&table, "t", "y"))?;
    assert!((effect.estimate - 10.0).abs() < 0.3, "{effect}");
    Ok(())
}

#[test]
fn a_rare_category_in_one_arm_gets_effects_and_a_notice() -> Result<()> {
    let mut world = World::new(SMOOTH, 2_000, 14);
    let rare: Vec<_> = (0..60).filter(|&row| world.columns[4][row] == 0.0).collect();
    world.columns[3] = (0..2_000).map(|row| f64::from(rare.contains(&row))).collect();
    for (method, _) in methods() {
        let effect = method.fit(&world.study())?;
        assert!(effect.poor_overlap == rare && effect.notices[0].message.contains("`d`"));
        assert!((effect.estimate - 1.0).abs() < 0.2, "{effect}");
    }
    world.columns[3] = (0..2_000).map(|row| f64::from(row < 600) * world.columns[4][row]).collect();
    assert!(forest().fit(&world.study()).unwrap_err().to_string().contains("separated"));
    Ok(())
}

#[test]
fn changes_of_risk_are_found() -> Result<()> {
    let world = World::drawn(RISKS, 4_000, 3, true);
    let mut methods = methods();
    methods.push((Box::new(XLearner::new(Logistic)), 0.0));
    for (at, (method, _)) in methods.into_iter().enumerate() {
        let effect = method.fit(&world.study())?;
        let error = world.root_pehe(effect.unit_effects.as_ref().unwrap());
        assert!(error < if at < 2 { 0.08 } else { 0.19 }, "method {at}: {error}");
        assert!((effect.estimate - 0.2).abs() < 0.05, "method {at}: {effect}");
    }
    Ok(())
}

#[allow(clippy::print_stdout, reason = "the manual quotes these figures")]
fn check_coverage(method: &dyn EffectEstimator, tables: u64, most: f64) -> Result<()> {
    let cases = [("smooth", SMOOTH, false), ("curved", CURVED, false), ("risks", RISKS, true)];
    for (name, mechanism, binary) in cases {
        let (mut of_units, mut of_means) = (Vec::new(), Vec::new());
        let large = World::drawn(mechanism, 100_000, 999, binary);
        for seed in 0..tables {
            let estimand = [Estimand::Ate, Estimand::Att, Estimand::Atc][seed as usize % 3];
            let target = |&at: &usize| estimand.target(large.columns[4][at]) > 0.0;
            let truth = mean((0..large.truth.len()).filter(target).map(|at| large.truth[at]));
            let world = World::drawn(mechanism, 2_000, seed, binary);
            let effect = method.fit(&world.study().estimand(estimand))?;
            of_units.push(world.coverage(&effect));
            of_means.push(holds(&effect, truth));
        }
        let (of_units, of_means) = (mean(of_units), mean(of_means));
        println!("{name}: units {of_units:.3}, averages {of_means:.3}");
        assert!((0.9..=most).contains(&of_units) && of_means > 0.86, "{name}");
    }
    Ok(())
}

#[test]
fn the_forests_intervals_cover() -> Result<()> {
    check_coverage(&forest(), 60, 0.99)
}

/// A posterior allows for the variation that a simple effect does not have, so it may cover all.
#[test]
fn barts_intervals_cover() -> Result<()> {
    check_coverage(&bart().chains(1), 30, 1.0)
}

#[test]
fn copies_within_a_cluster_add_no_confidence() -> Result<()> {
    let single = World::new(CURVED, 400, 4);
    let mut copied = single.rows((0..3_200).map(|row| row / 8));
    copied.columns.push((0..3_200).map(|row| f64::from(row / 8)).collect());
    let stretches = copied.study().covariates(["a", "b", "c", "d"]).autocorrelated_within(16);
    for method in [&forest() as &dyn EffectEstimator, &bart()] {
        let plain = method.fit(&single.study())?;
        for study in [&copied.study().clustered_by("episode"), &stretches] {
            let effect = method.fit(study)?;
            let ratio = effect.standard_error.unwrap() / plain.standard_error.unwrap();
            assert!((0.8..1.3).contains(&ratio), "{ratio}");
            assert!(copied.coverage(&effect) > 0.85);
        }
    }
    Ok(())
}

#[test]
fn order_offsets_units_and_threads_change_nothing() -> Result<()> {
    let continuous = World::new(SMOOTH, 900, 5);
    let mut tied = continuous.clone();
    tied.columns.iter_mut().flatten().for_each(|value| *value = value.round());
    for world in [continuous, tied] {
        let mut changed = world.rows((0..900).rev());
        changed.columns[0].iter_mut().for_each(|a| *a = 1e4 + *a * 0.3);
        changed.columns[1].iter_mut().for_each(|b| *b *= 1e-30);
        changed.columns[5].iter_mut().for_each(|y| *y = 273.15 + *y * 1e3);
        for (method, _) in methods() {
            let mut one_thread = Control::default();
            one_thread.threads = Some(1);
            let effect = method.fit(&world.study())?;
            assert_eq!(
                method.fit_with(&world.study(), &one_thread)?.unit_effects,
                effect.unit_effects
            );
            let other = method.fit(&changed.study())?;
            let back = |values| all(values).iter().rev().map(|v| v / 1e3).collect::<Vec<_>>();
            assert_close(&back(&other.unit_effects), &all(&effect.unit_effects));
            assert_close(&back(&other.unit_standard_errors), &all(&effect.unit_standard_errors));
            assert_close(&[other.estimate / 1e3], &[effect.estimate]);
        }
    }
    Ok(())
}

#[test]
fn the_seed_decides() -> Result<()> {
    let study = World::new(SMOOTH, 400, 6).study();
    let effects = |seed| forest().seed(seed).fit(&study).map(|effect| effect.unit_effects);
    assert_eq!(effects(1)?, effects(1)?);
    assert_ne!(effects(1)?, effects(2)?);
    Ok(())
}

#[test]
fn without_covariates_the_forest_compares_means() -> Result<()> {
    let study = World::new(SMOOTH, 1_000, 7).study().covariates([""; 0]);
    let (effect, plain) = (CausalForest::new().fit(&study)?, Regression::new().fit(&study)?);
    let error = plain.standard_error.unwrap();
    assert!((effect.estimate - plain.estimate).abs() < 0.1 * error);
    assert!((effect.standard_error.unwrap() / error - 1.0).abs() < 0.05);
    assert!((mean(all(&effect.unit_standard_errors)) / error - 1.0).abs() < 0.2);
    Ok(())
}

#[test]
fn a_treatment_fixed_by_a_curved_rule_does_not_pass_unseen() {
    let rule: Mechanism = |x| [1e9 * (x[0] * x[0] + x[1] * x[1] - 1.4), x[0], 1.0];
    match forest().fit(&World::new(rule, 2_000, 8).study()) {
        Ok(effect) => assert!(effect.notices.iter().any(|n| n.kind == NoticeKind::PoorOverlap)),
        Err(error) => assert!(error.to_string().contains("overlap"), "{error}"),
    }
}

#[test]
fn small_and_wide_tables_give_an_answer_or_a_reason() {
    for (rows, seed) in (4..60).step_by(3).zip(0..) {
        let study = World::new(SMOOTH, rows, seed).study();
        for (method, _) in methods() {
            match method.fit(&study) {
                Ok(effect) => assert!(all(&effect.unit_effects).iter().all(|e| e.abs() < 20.0)),
                Err(error) => assert!(
                    rows < 40
                        && !matches!(
                            EffectError::of(&error),
                            Some(EffectError::InvalidAnswer { .. })
                        ),
                    "{rows} rows: {error}"
                ),
            }
        }
    }
}

#[test]
fn an_outcome_without_noise_is_no_trouble() -> Result<()> {
    let mut world = World::new(SMOOTH, 600, 9);
    for effect in [0.0, 2.0] {
        let [a, b, _, _, t, _] = &world.columns[..] else { unreachable!() };
        world.columns[5] = (0..600).map(|row| a[row] - b[row] + effect * t[row]).collect();
        assert!((forest().fit(&world.study())?.estimate - effect).abs() < 0.05);
        assert!((bart().fit(&world.study())?.estimate - effect).abs() < 0.05);
    }
    Ok(())
}

#[test]
fn refusals_name_their_cause() {
    let mut world = World::new(SMOOTH, 300, 10);
    let study = world.study();
    world.columns.push((0..300).map(|row| f64::from(row % 3)).collect());
    for (result, cause) in [
        (forest().trees(8).fit(&study), "trees"),
        (forest().min_leaf(0).fit(&study), "min_leaf"),
        (forest().columns_per_split(0).fit(&study), "columns_per_split"),
        (forest().fit(&world.study().clustered_by("episode")), "3 clusters"),
        (bart().trees(1).fit(&study), "trees"),
        (bart().chains(0).fit(&study), "chains"),
        (bart().sweeps(9).fit(&study), "sweeps"),
        (TLearner::new(Logistic).fit(&study), "`y`"),
        (XLearner::new(Linear).effect_covariates(["e"]).fit(&study), "`e`"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let late = forest().trees(20_000).deadline(Duration::from_millis(1)).fit(&study);
    assert!(matches!(late, Err(Error::DeadlineExceeded { .. })));
    let late = bart().sweeps(1_000_000).deadline(Duration::from_millis(50)).fit(&study);
    assert!(matches!(late, Err(Error::DeadlineExceeded { .. })));
}

#[test]
fn a_tree_finds_a_step_between_two_of_many_values() -> Result<()> {
    let x = DMatrix::from_fn(250, 2, |row, column| ((row * [7, 1][column]) % 250) as f64);
    for edge in [1, 37, 131, 249] {
        let y: Vec<_> = (0..250).map(|row| f64::from(row >= edge)).collect();
        let depth = if edge % 248 == 1 { 3 } else { 1 };
        let tree = Cart::new().min_leaf(1).max_depth(depth).fit(&x, &y, &run())?;
        assert_eq!(tree.predict(&x, &run())?, y, "{edge}");
    }
    Ok(())
}

#[test]
fn learners_take_the_least_data_and_refuse_bad_data() -> Result<()> {
    for learner in learners() {
        let predicted =
            |x: DMatrix<f64>, y: &[f64]| learner.fit(&x, y, &run())?.predict(&x, &run());
        assert_close(&predicted(DMatrix::zeros(1, 2), &[3.0])?, &[3.0]);
        assert_close(&predicted(DMatrix::zeros(2, 0), &[1.0, 3.0])?, &[2.0; 2]);
        assert_close(&predicted(DMatrix::identity(200, 3), &[1.0; 200])?, &[1.0; 200]);
        let rare: Vec<_> = (0..200).map(|row| f64::from(row % 50 == 0)).collect();
        let risks = predicted(DMatrix::identity(200, 200), &rare)?;
        assert!(risks.iter().all(|risk| (0.0..=1.0).contains(risk)));
        assert!(predicted(DMatrix::zeros(0, 1), &[]).is_err());
        assert!(predicted(DMatrix::repeat(1, 1, f64::NAN), &[1.0]).is_err());
        let model = learner.fit(&DMatrix::zeros(2, 1), &[1.0, 2.0], &run())?;
        assert!(model.predict(&DMatrix::zeros(2, 2), &run()).is_err());
        assert!(model.predict(&DMatrix::zeros(0, 1), &run())?.is_empty());
    }
    Ok(())
}

#[test]
fn forests_serve_other_estimators() -> Result<()> {
    let study = World::new(CURVED, 2_000, 11).study();
    let trees = || RandomForest::new().trees(40).min_leaf(20);
    let flexible = DoubleMl::new().outcome_model(trees()).propensity_model(trees()).fit(&study)?;
    assert_eq!((holds(&flexible, 1.0), holds(&Aipw::new().fit(&study)?, 1.0)), (1.0, 0.0));
    let resampled = Bootstrap::new(TLearner::new(Cart::new())).replicates(10).fit(&study)?;
    assert!(resampled.standard_error.is_some_and(|error| (0.02..0.2).contains(&error)));
    Ok(())
}

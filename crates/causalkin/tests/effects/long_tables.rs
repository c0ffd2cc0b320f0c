//! The shortcuts that long tables take must not show in the answer.

use causalkin::inference::{EffectEstimator, Estimand, Regression, Variance};
use causalkin::{Control, NoticeKind, Table, random_stream};
use rand::RngExt;

use crate::support::{confounded, model, notes, study, treatment, with_column};

const ROWS: usize = 40_000;

#[test]
fn rows_of_poor_overlap_are_those_of_the_full_score_but_at_the_very_limit() {
    let t = treatment(|t| t.linear([("a", 1.5), ("b", -1.0)]));
    let model = model(["a", "b", "c"], t, |y| y.linear([("a", 1.0), ("t", 1.0)]));
    let run = Control::default().start().unwrap();
    for seed in 0..5 {
        let study = study(&model.sample(ROWS, seed).unwrap());
        let (poor, units) =
            (Regression::new().fit(&study).unwrap().poor_overlap, study.units(&run).unwrap());
        let [controls, treated] = units.arm_sizes().map(|size| size as f64);
        for (row, logit) in units.propensity(&run).unwrap().logits().iter().enumerate() {
            let beyond = (logit - (treated / controls).ln()).abs() - 50_f64.ln();
            assert!(beyond.abs() < 0.05 || poor.binary_search(&row).is_ok() == (beyond > 0.0));
        }
        assert!(poor.len() > 500);
    }
}

#[test]
fn a_rare_kind_of_row_in_one_arm_is_found_wherever_it_lies() {
    let table = confounded(ROWS, 1);
    let t = table.column("t").unwrap();
    for (first, step, count) in [(0, 1, 30), (700, 1, 30), (5, 97, 30), (0, 1, 1_500)] {
        let treated = (first..ROWS).step_by(step).filter(|&row| t[row] == 1.0);
        let rare: Vec<_> = treated.take(count).collect();
        let flagged = with_column(&table, "icy", |row| f64::from(rare.binary_search(&row).is_ok()));
        for estimand in [Estimand::Ate, Estimand::Att] {
            let effect = Regression::new().fit(&study(&flagged).estimand(estimand)).unwrap();
            assert!(notes(&effect, NoticeKind::PoorOverlap, "t") && effect.poor_overlap == rare);
        }
    }
}

#[test]
fn a_stretch_that_the_sample_barely_meets_gets_its_true_score() {
    let run = Control::default().start().unwrap();
    let table = confounded(ROWS, 3);
    let mut random = random_stream(1, 0);
    // The sample takes the first 200 of every 1,600 rows.
    for (sampled, chance) in (1..13).flat_map(|sampled| [(sampled, 0.2), (sampled, 0.75)]) {
        let icy = 1_800 - sampled..2_500;
        let treated =
            |row| f64::from(random.random_bool(if icy.contains(&row) { chance } else { 0.04 }));
        let table = with_column(&table, "t", treated);
        let study = study(&with_column(&table, "icy", |row| f64::from(icy.contains(&row))))
            .covariates(["icy"]);
        let share = |rows: &[f64]| rows.iter().sum::<f64>() / rows.len() as f64;
        let [inside, overall] =
            [icy.clone(), 0..ROWS].map(|rows| share(&table.column("t").unwrap()[rows]));
        let score = study.units(&run).unwrap().propensity(&run).unwrap().scores()[2_000];
        assert!((score - inside).abs() < 1e-3, "{score} for {inside}");
        let odds = inside / (1.0 - inside) * (1.0 - overall) / overall;
        let poor = Regression::new().fit(&study).unwrap().poor_overlap;
        assert!((40.0..62.0).contains(&odds) || poor.is_empty() == (odds < 50.0), "{odds}");
    }
}

#[test]
fn the_default_error_is_hc2_whether_or_not_leverages_matter() {
    let change = |table: &Table| {
        let error = |variance| Regression::new().variance(variance).fit(&study(table)).unwrap();
        let [default, hc1, hc2] = [Variance::Population, Variance::Hc1, Variance::Hc2]
            .map(|variance| error(variance).standard_error.unwrap());
        [default, hc1].map(|error| (error / hc2 - 1.0).abs())
    };
    let table = confounded(ROWS, 2);
    assert!(change(&table)[0] < 1e-4);
    let [default, hc1] = change(&with_column(&table, "t", |row| f64::from(row < 12)));
    assert!(default < 1e-9 && hc1 > 0.02, "{default}, {hc1}");

    let ([c, y], tail) =
        (["c", "y"].map(|name| table.column(name).unwrap()), |c: f64| (2.5 * c).exp());
    let heavy = with_column(&table, "c", |row| tail(c[row]));
    let uneven = with_column(&heavy, "y", |row| y[row] + tail(c[row]) * c[(row + 1) % ROWS]);
    assert!(change(&uneven)[0] < 1e-9);
}

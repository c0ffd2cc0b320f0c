use std::collections::{BTreeMap, BTreeSet};

use causalkin::prelude::*;
use serde::Deserialize;

use crate::cases::{self, Case};

type MarkedLink = (String, usize, String, String);

#[derive(Deserialize)]
struct Params {
    tau_min: usize,
    tau_max: usize,
    pc_alpha: Levels,
    alpha_level: f64,
    fdr_method: String,
    test: String,
    max_conds_dim: Option<usize>,
    max_combinations: usize,
    max_conds_py: Option<usize>,
    max_conds_px: Option<usize>,
    link_assumptions: Option<Vec<MarkedLink>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Levels {
    One(f64),
    Several(Vec<f64>),
}

#[derive(Deserialize)]
struct Expected {
    variables: Vec<String>,
    parents: BTreeMap<String, Vec<(String, usize, Option<f64>)>>,
    links: BTreeSet<MarkedLink>,
    p_matrix: Vec<Vec<Vec<f64>>>,
    val_matrix: Vec<Vec<Vec<f64>>>,
}

fn method(params: &Params) -> Pcmci {
    let mut pcmci = Pcmci::new()
        .screening(false)
        .min_lag(params.tau_min)
        .max_lag(params.tau_max)
        .alpha(params.alpha_level)
        .control_false_discoveries(params.fdr_method == "fdr_bh")
        .max_conditions(params.max_conds_dim.unwrap_or(usize::MAX))
        .max_combinations(params.max_combinations)
        .max_target_parents(params.max_conds_py.unwrap_or(usize::MAX))
        .max_source_parents(params.max_conds_px.unwrap_or(usize::MAX));
    pcmci = match &params.pc_alpha {
        Levels::One(level) => pcmci.pc_alpha(*level),
        Levels::Several(levels) => pcmci.pc_alpha_among(levels.clone()),
    };
    if let Some(links) = &params.link_assumptions {
        pcmci =
            pcmci.only_links(links.iter().map(|(source, lag, target, _)| (source, *lag, target)));
        for (source, lag, target, _) in links.iter().filter(|link| link.3 == "-->") {
            pcmci = pcmci.require(source, *lag, target);
        }
    }
    match params.test.as_str() {
        "parcorr" => pcmci,
        "robust_parcorr" => pcmci.test(RobustParCorr),
        other => panic!("unknown test {other}"),
    }
}

fn check_parents(case: &Case<Params, Expected>, model: &CausalModel) {
    for (target, expected) in &case.expected.parents {
        let (mut found, mut expected) =
            (model.conditions(target).unwrap().to_vec(), expected.clone());
        // Several levels can give the winning set in different orders.
        if matches!(case.params.pc_alpha, Levels::Several(_)) {
            found.sort_by_key(|parent| (parent.source.clone(), parent.lag));
            expected.sort_by_key(|(source, lag, _)| (source.clone(), *lag));
        }
        assert_eq!(found.len(), expected.len(), "{}: parents of {target}", case.id);
        for (parent, (source, lag, strength)) in found.iter().zip(expected) {
            assert_eq!(
                (&parent.source, parent.lag),
                (&source, lag),
                "{}: parents of {target}",
                case.id
            );
            if let Some(strength) = strength {
                case.assert_value(parent.strength, strength);
            }
        }
    }
}

fn check_matrices(case: &Case<Params, Expected>, model: &CausalModel) {
    let size = model.variables().len();
    for lag in 0..=case.params.tau_max {
        let (p_values, strengths) = (model.p_matrix(lag), model.strength_matrix(lag));
        for (source, target) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            case.assert_value(
                strengths[(source, target)],
                case.expected.val_matrix[source][target][lag],
            );
            case.assert_p_value(
                p_values[(source, target)],
                case.expected.p_matrix[source][target][lag],
            );
        }
    }
}

#[test]
fn pcmci() {
    cases::for_each("timeseries", "pcmci", |case: &Case<Params, Expected>| {
        let model = method(&case.params).fit(&case.log()).unwrap();
        assert_eq!(model.variables(), case.expected.variables, "{}", case.id);
        check_parents(case, &model);
        check_matrices(case, &model);
        let marked = |link: &Link| {
            (link.source.clone(), link.lag, link.target.clone(), link.mark.to_string())
        };
        assert_eq!(
            model.links().iter().map(marked).collect::<BTreeSet<_>>(),
            case.expected.links,
            "{}",
            case.id
        );
    });
}

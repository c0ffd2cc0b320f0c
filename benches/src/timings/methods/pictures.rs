//! SVG pictures.

use causalkin::inference::{Balance, DosePoint, Effect, Ipw, Overlap};
use causalkin::plot::{self, Timeline};
use causalkin::prelude::*;

use crate::case::Case;
use crate::inputs::SIZE;
use crate::inputs::graphs::{DAG, LAGGED};
use crate::inputs::studies::observed;
use crate::method::{Method, Source};

const USUAL: [usize; 2] = [2, 40];

const BALANCE: Source<Balance> = Source {
    make: |case| observed(case).and_then(|it| Balance::of(&it.study, &Ipw::new().fit(&it.study)?)),
    twists: &[],
};
const OVERLAP: Source<Overlap> =
    Source { make: |case| Overlap::of(&observed(case)?.study), twists: &[] };

const DOSES: Source<Effect> = Source {
    make: |case| {
        let mut effect = Ipw::new().fit(&observed(Case { rows: 500, ..case })?.study)?;
        let point = |dose: usize| DosePoint::new("dose", dose as f64, (dose as f64).sqrt());
        effect.dose_response = (0..case.rows).map(point).collect();
        Ok(effect)
    },
    twists: &[],
};

pub fn methods() -> Vec<Method> {
    vec![
        LAGGED.time("picture, summary graph", USUAL, |graph| Ok(plot::summary_graph(graph))),
        LAGGED.time("picture, lag grid", USUAL, |graph| Ok(plot::lag_grid(graph))),
        DAG.time("picture, causal graph", USUAL, |dag| Ok(plot::causal_graph(dag))),
        LAGGED.time("picture, 100 updates", USUAL, |graph| {
            let mut timeline = Timeline::new();
            (0..100).for_each(|update| timeline.record(500 * update, graph, []));
            Ok(timeline.to_svg())
        }),
        SIZE.time("picture, heat map", [20, 40], |size| {
            let names = |count| (0..count).map(|index| format!("x{index}")).collect::<Vec<_>>();
            let value = |row: usize, column: usize| ((row * column) as f64).sin();
            Ok(plot::heatmap("influence", &names(size.rows), &names(size.columns), value))
        }),
        BALANCE.time("picture, balance", [20, 5_000], |balance| Ok(plot::balance(balance))),
        OVERLAP.time("picture, overlap", [20, 5_000], |overlap| Ok(plot::overlap(overlap))),
        DOSES.time("picture, dose response", [4, 40], |effect| Ok(plot::dose_response(effect))),
    ]
}

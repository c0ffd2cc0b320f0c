//! Discovery from tables.

use causalkin::ci_tests::GSquared;
use causalkin::discovery::*;
use causalkin::prelude::*;
use causalkin::{Control, Screened};

use super::CustomTest;
use crate::inputs::signals::{LABEL_TABLE, TABLE};
use crate::method::{FILE, Method, Source};

const USUAL: [usize; 2] = [50, 5_000];

/// A user's score, which has none of the fast paths.
struct CustomScore;

impl Score for CustomScore {
    fn score(&self, target: &[f64], parents: &[&[f64]]) -> Result<f64> {
        Bic::new().score(target, parents)
    }
}

pub fn methods() -> Vec<Method> {
    let plain = || Source { twists: &[], ..TABLE };
    let additive = AdditiveBic::new();
    vec![
        both(TABLE, "PC", USUAL, "pc", Pc::new()),
        both(plain(), "PC, wide", [500, 2_000], "pc", Pc::new()),
        both(LABEL_TABLE, "PC with g-squared", USUAL, "pc", Pc::new().test(GSquared::new())),
        both(TABLE, "PC with kci", [8, 500], "pc --test kci", Pc::new().test(Kci)),
        TABLE.time("PC with a custom test", [20, 2_000], |it| Pc::new().test(CustomTest).fit(it)),
        both(TABLE, "FCI", USUAL, "fci", Fci::new()),
        both(TABLE, "GES", USUAL, "ges", Ges::new()),
        both(plain(), "GES, wide", [500, 2_000], "ges", Ges::new()),
        TABLE.time("GES, textbook", USUAL, |table| Ges::new().textbook(true).fit(table)),
        both(LABEL_TABLE, "GES with bdeu", [20, 5_000], "ges", Ges::new()),
        both(
            TABLE,
            "GES with additive",
            [10, 2_000],
            "ges --score additive",
            Ges::new().score(additive),
        ),
        TABLE.time("GES with a custom score", [10, 2_000], |table| {
            Ges::new().score(CustomScore).fit(table)
        }),
        both(TABLE, "MMHC", USUAL, "mmhc", Mmhc::new()),
        both(LABEL_TABLE, "MMHC with bdeu", [20, 5_000], "mmhc", Mmhc::new()),
        both(TABLE, "DirectLiNGAM", [20, 5_000], "lingam", DirectLingam::new()),
        both(TABLE, "ICA-LiNGAM", [20, 5_000], "ica-lingam", IcaLingam::new()),
        both(TABLE, "ANM", [6, 1_000], "anm", AdditiveNoise::new()),
        both(TABLE, "PNL", [4, 500], "pnl", PostNonlinear::new()),
        TABLE.time("ANM, one pair", [2, 2_000], |table| {
            AdditiveNoise::new().direction(table.column("x0")?, table.column("x1")?)
        }),
        TABLE.time("PNL, one pair", [2, 2_000], |table| {
            PostNonlinear::new().direction(table.column("x0")?, table.column("x1")?)
        }),
        TABLE.time_both("PC, 50 replicates", [20, 2_000], discover("pc --bootstrap 50"), |table| {
            Bootstrap::new().replicates(50).fit(&Pc::new(), table)
        }),
        TABLE.time("screening a table", USUAL, |table| {
            Screened::of_table(table, &Control::default().start()?)
        }),
    ]
}

fn discover(method: &str) -> String {
    format!("discover {FILE} --method {method}")
}

fn both(
    source: Source<Table>,
    name: &str,
    size: [usize; 2],
    options: &str,
    method: impl Discovery + 'static,
) -> Method {
    source.time_both(name, size, discover(options), move |table| method.discover(table))
}

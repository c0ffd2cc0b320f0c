//! Edge frequencies.

use causalkin::discovery::{Bootstrap, Discovery, EdgeFrequencies, Pc, TableModel};
use causalkin::graph::{Dag, Mark};
use causalkin::prelude::*;

use crate::support::*;

#[test]
fn true_edges_return_and_false_ones_do_not() {
    let found =
        Bootstrap::new().fit(&Pc::new(), &rows_of("a -> c <- b, c -> d, e", 1_000)).unwrap();
    assert!(found.adjacent("c", "a") == 1.0 && found.directed("c", "d") > 0.8, "{found}");
    assert!(found.directed("d", "c") < 0.1 && found.adjacent("e", "d") < 0.3, "{found}");
    let stored = serde_json::to_string(&found).unwrap();
    assert_eq!(serde_json::from_str::<EdgeFrequencies>(&stored).unwrap(), found);
}

#[test]
fn repeated_rows_would_inflate_the_tests() {
    let table = linear_rows(&random_dag(40, 0.0, 1), 400, 1);
    let false_share = |bootstrap: Bootstrap| {
        let found = bootstrap.replicates(20).fit(&Pc::new(), &table).unwrap();
        found.edges().iter().map(|edge| edge.frequency).sum::<f64>() / 780.0
    };
    assert!(false_share(Bootstrap::new()) < 0.015);
    assert!(false_share(Bootstrap::new().with_replacement(true)) > 0.03);
}

#[test]
fn the_seed_alone_decides_the_replicates() {
    let table = linear_rows(&random_dag(10, 3.0, 1), 100, 1);
    let fit = |bootstrap: Bootstrap, table: &Table| {
        bootstrap.replicates(20).fit(&Pc::new(), table).unwrap()
    };
    let first = fit(Bootstrap::new().threads(1), &table);
    assert_eq!(first, fit(Bootstrap::new(), &shuffled_rows(&table, 1)));
    assert_ne!(first, fit(Bootstrap::new().seed(1), &table));
}

#[test]
fn a_method_of_your_own_is_resampled_too() {
    /// Points from the column with the smaller spread.
    struct BySpread;
    impl Discovery for BySpread {
        fn discover(&self, table: &Table) -> Result<TableModel> {
            let spread =
                |name| table.column(name).map(|all| all.iter().map(|v| v * v).sum::<f64>());
            let [from, to] = if spread("a")? < spread("b")? { ["a", "b"] } else { ["b", "a"] };
            TableModel::new(Dag::new(table.names(), [(from, Mark::Directed, to)])?, |_, _| {
                Ok(Evidence::NONE)
            })
        }
    }
    let found = Bootstrap::new().replicates(10).fit(&BySpread, &rows_of("b -> a", 2_000)).unwrap();
    assert_eq!(found.to_string(), "edges in 10 replicates:\n100%  b --> a");
}

#[test]
fn a_replicate_that_is_too_short_is_not_blamed_on_the_table() {
    let error = Bootstrap::new().fit(&Pc::new(), &rows_of("a -> b", 12)).unwrap_err();
    assert!(error.to_string().contains("in a bootstrap replicate of 8 rows"), "{error}");
}

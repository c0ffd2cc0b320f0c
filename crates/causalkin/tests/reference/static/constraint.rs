//! The tests of PC, and PC and FCI on data and on d-separation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use causalkin::ci_tests::{FisherZ, GSquared, PreparedTest, Query};
use causalkin::discovery::{ColliderRule, Fci, Pc, TableModel};
use causalkin::graph::{Cpdag, Dag, Mark};
use causalkin::prelude::*;
use causalkin::{Lagged, Run, Window, random_stream};
use rand::RngExt;
use serde::Deserialize;

use crate::cases::{for_each_as, read_csv};

type Edges = Vec<(String, String)>;

const RULES: [ColliderRule; 3] =
    [ColliderRule::SeparatingSet, ColliderRule::Majority, ColliderRule::Conservative];

#[derive(Deserialize)]
pub struct Case<Params, Expected> {
    pub id: String,
    data: Option<PathBuf>,
    pub params: Params,
    pub expected: Expected,
    pub tolerance: f64,
}

impl<Params, Expected> Case<Params, Expected> {
    pub fn table(&self, folder: &Path) -> Table {
        read_csv(&folder.join(self.data.as_ref().unwrap())).into()
    }
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Test {
    FisherZ,
    GSquared,
}

impl Test {
    fn boxed(self) -> Box<dyn IndependenceTest> {
        match self {
            Self::FisherZ => Box::new(FisherZ),
            Self::GSquared => Box::new(GSquared::new().textbook(true)),
        }
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Knowledge {
    tiers: Vec<Vec<String>>,
    required: Edges,
    forbidden: Edges,
}

impl Knowledge {
    fn told_to(&self, pc: Pc) -> Pc {
        let pc = self.tiers.iter().fold(pc, Pc::tier);
        let pc = self.required.iter().fold(pc, |pc, (source, target)| pc.require(source, target));
        self.forbidden.iter().fold(pc, |pc, (source, target)| pc.forbid(source, target))
    }
}

#[derive(Deserialize)]
pub struct Pattern {
    directed: Edges,
    undirected: Edges,
}

impl Pattern {
    pub fn assert_is(&self, model: &TableModel, id: &str) {
        let directed = self.directed.iter().map(|(a, b)| (a, Mark::Directed, b));
        let undirected = self.undirected.iter().map(|(a, b)| (a, Mark::Undirected, b));
        let expected = Cpdag::new(model.variables(), directed.chain(undirected)).unwrap();
        assert_eq!(model.cpdag(), Some(&expected), "{id}");
    }
}

pub fn ci_tests() {
    #[derive(Deserialize)]
    struct Params {
        test: Test,
        queries: Vec<Columns>,
    }
    #[derive(Deserialize)]
    struct Columns {
        x: String,
        y: String,
        z: Vec<String>,
    }
    #[derive(Deserialize)]
    struct Expected {
        results: Vec<Answer>,
    }
    #[derive(Deserialize)]
    struct Answer {
        statistic: f64,
        p_value: f64,
        df: Option<usize>,
    }
    for_each_as("static", "ci_tests", |case: Case<Params, Expected>, folder| {
        let table = case.table(folder);
        let column = |name: &String| table.column(name).unwrap();
        for (Columns { x, y, z }, expected) in
            case.params.queries.iter().zip(&case.expected.results)
        {
            let z: Vec<_> = z.iter().map(column).collect();
            let found = case.params.test.boxed().test(column(x), column(y), &z).unwrap();
            let is_close = |a: f64, b: f64| (a - b).abs() <= case.tolerance * b.abs().max(1.0);
            let agrees = is_close(found.statistic, expected.statistic)
                && is_close(found.p_value, expected.p_value)
                && expected.df.is_none_or(|df| found.dof == Some(df));
            assert!(agrees, "{}: {x} against {y} gave {found:?}", case.id);
        }
    });
}

fn pc_on_data(file: &str) {
    #[derive(Deserialize)]
    struct Params {
        test: Test,
        alpha: f64,
        max_depth: Option<usize>,
        #[serde(flatten)]
        knowledge: Knowledge,
    }
    #[derive(Deserialize)]
    struct Expected {
        skeleton: Edges,
        cpdag: Option<Pattern>,
    }
    let pair = |a: &String, b: &String| (a.min(b).clone(), a.max(b).clone());
    for_each_as("static", file, |case: Case<Params, Expected>, folder| {
        let (Params { test, alpha, max_depth, knowledge }, table) =
            (&case.params, case.table(folder));
        let pc = Pc::new()
            .test(test.boxed())
            .alpha(*alpha)
            .max_conditions(max_depth.unwrap_or(usize::MAX));
        for rule in RULES {
            let model = knowledge.told_to(pc.clone()).collider_rule(rule).fit(&table).unwrap();
            let found: BTreeSet<_> =
                model.links().iter().map(|l| pair(&l.source, &l.target)).collect();
            let expected = case.expected.skeleton.iter().map(|(a, b)| pair(a, b)).collect();
            assert_eq!(found, expected, "{}", case.id);
            case.expected.cpdag.iter().for_each(|cpdag| cpdag.assert_is(&model, &case.id));
        }
    });
}

pub fn pc() {
    pc_on_data("pc");
}

pub fn pc_knowledge() {
    pc_on_data("pc_knowledge");
}

/// A known graph, of which only `nodes` are observed.
#[derive(Deserialize)]
struct World {
    nodes: Vec<String>,
    #[serde(default)]
    hidden: Vec<String>,
    dag: Edges,
    #[serde(flatten)]
    knowledge: Knowledge,
}

impl World {
    fn oracle(&self) -> Oracle {
        let edges = self.dag.iter().map(|(a, b)| (a, Mark::Directed, b));
        Oracle(Dag::new(self.nodes.iter().chain(&self.hidden), edges).unwrap())
    }

    /// Values that only bring the names.
    pub fn table(&self) -> Table {
        let values: Vec<_> = (0..100).map(f64::from).collect();
        Table::from_columns(self.nodes.iter().map(|name| (name, values.clone()))).unwrap()
    }
}

/// Answers by d-separation.
struct Oracle(Dag);

struct OracleOn<'a>(&'a Dag, &'a [String]);

impl IndependenceTest for Oracle {
    fn test(&self, _: &[f64], _: &[f64], _: &[&[f64]]) -> Result<Evidence> {
        Err(Error::custom("the oracle needs names"))
    }

    fn prepare<'a>(&'a self, window: &'a Window, _: &Run) -> Result<Box<dyn PreparedTest + 'a>> {
        Ok(Box::new(OracleOn(&self.0, window.series().names())))
    }
}

impl PreparedTest for OracleOn<'_> {
    fn test_each(
        &self,
        y: Lagged,
        shared: &[Lagged],
        all: &[Query],
    ) -> Result<Vec<Option<Evidence>>> {
        let name = |node: Lagged| &self.1[node.variable];
        let answer = |query: &Query| {
            let given: Vec<_> = query.conditions(shared).into_iter().map(name).collect();
            let separated = self.0.separated(&[name(query.x)], &[name(y)], &given)?;
            Ok(Some(if separated { Evidence::NONE } else { Evidence::new(1.0, 0.0) }))
        };
        all.iter().map(answer).collect()
    }
}

pub fn pc_oracle() {
    #[derive(Deserialize)]
    struct Expected {
        cpdag: Pattern,
    }
    for_each_as("static", "pc_oracle", |case: Case<World, Expected>, _| {
        let world = &case.params;
        for rule in RULES {
            let pc = Pc::new().test(world.oracle()).screening(false).collider_rule(rule);
            let model = world.knowledge.told_to(pc).fit(&world.table()).unwrap();
            case.expected.cpdag.assert_is(&model, &case.id);
        }
    });
}

pub fn fci_oracle() {
    #[derive(Deserialize)]
    struct Expected {
        pag: Vec<[String; 3]>,
    }
    for_each_as("static", "fci_oracle", |case: Case<World, Expected>, _| {
        let world = &case.params;
        let edges = case.expected.pag.iter().map(|edge| edge.join(" "));
        let text: Vec<_> = world.nodes.iter().cloned().chain(edges).collect();
        for rule in RULES {
            let fci = Fci::new().test(world.oracle()).screening(false).collider_rule(rule);
            let model = fci.fit(&world.table()).unwrap();
            assert_eq!(
                model.pag(),
                Some(&text.join(", ").parse().unwrap()),
                "{} {rule:?}",
                case.id
            );
        }
    });
}

/// Random graphs rarely hold an edge that only Possible-D-Sep removes, so these grow from one that does.
#[test]
fn fci_joins_exactly_the_pairs_that_nothing_separates() {
    let core = "h1 -> a, h1 -> u, u -> b, h2 -> b, h2 -> v, v -> a, w -> u, w -> v";
    let order = ["h1", "h2", "h3", "p", "w", "q", "u", "v", "r", "a", "b", "s"];
    for seed in 0..300 {
        let mut random = random_stream(seed, 0);
        let pairs = (0..order.len()).flat_map(|later| (0..later).map(move |first| (first, later)));
        let extra = pairs.filter(|_| random.random_bool(0.1));
        let extra = extra.map(|(first, later)| format!(", {} -> {}", order[first], order[later]));
        let text = format!("{}, {core}{}", order.join(", "), extra.collect::<String>());
        let (dag, observed): (Dag, _) = (text.parse().unwrap(), &order[3..]);
        let values: Vec<_> = (0..20).map(f64::from).collect();
        let table =
            Table::from_columns(observed.iter().map(|&name| (name, values.clone()))).unwrap();
        let model = Fci::new().test(Oracle(dag.clone())).screening(false).fit(&table).unwrap();
        for (&x, &y) in observed
            .iter()
            .flat_map(|x| observed.iter().map(move |y| (x, y)))
            .filter(|(x, y)| x < y)
        {
            // If any set separates two nodes, their observed ancestors do.
            let mut given = [dag.ancestors(x).unwrap(), dag.ancestors(y).unwrap()].concat();
            given.retain(|node| observed.contains(node) && ![x, y].contains(node));
            let is_joined = model.link(x, y).or(model.link(y, x)).is_some();
            assert_ne!(is_joined, dag.separated(&[x], &[y], &given).unwrap(), "{x}, {y} in {text}");
        }
    }
}

//! The size of an input, and what makes it awkward.

use std::fmt;

/// The shares and sizes that the twists use are in `inputs`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Twist {
    /// One value in a hundred is missing.
    Gaps,
    /// Episodes, or clusters, of 20 rows.
    Episodes,
    /// Every other column has three values.
    Discrete,
    /// The graph has over three times as many edges.
    Dense,
    /// A few nodes have most of the edges.
    Hubs,
    /// Links are nonlinear.
    Curved,
    /// Noise has heavy tails.
    Spiky,
    /// Every other column is a filtered or noisy copy of the one before.
    Echoes,
    /// One row in fifty is treated.
    Rare,
    /// The covariates nearly decide the treatment.
    Separated,
    /// A column holds text, with 30 different labels.
    Text,
    /// Numbers have three digits.
    Short,
    /// Every cell is in quotes.
    Quoted,
}

/// For a graph the rows are its nodes, and the columns the edges for each.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub columns: usize,
    pub rows: usize,
    pub twist: Option<Twist>,
}

impl Case {
    pub fn has(self, twist: Twist) -> bool {
        self.twist == Some(twist)
    }

    pub fn small(self) -> Self {
        Self { columns: self.columns.min(4), rows: (self.rows / 10).max(self.rows.min(30)), ..self }
    }

    pub fn tenfold(self) -> Self {
        Self { rows: 10 * self.rows, ..self }
    }

    pub fn with(self, twist: Twist) -> Self {
        Self { twist: Some(twist), ..self }
    }
}

impl fmt::Display for Twist {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

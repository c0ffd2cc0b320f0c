use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that the library noticed in the data, and what it did about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// The kind of finding, for programs.
    pub kind: NoticeKind,
    /// The columns concerned.
    pub variables: Vec<String>,
    /// What was found and what was done, for people. It names the columns.
    pub message: String,
}

/// The kind of a [`Notice`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoticeKind {
    /// Some links could not be tested, because too few rows hold all their values.
    Untested,
}

impl Notice {
    /// A notice about `variables`.
    pub fn new(
        kind: NoticeKind,
        variables: impl IntoIterator<Item = impl Into<String>>,
        message: impl Into<String>,
    ) -> Self {
        let variables = variables.into_iter().map(Into::into).collect();
        Self { kind, variables, message: message.into() }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

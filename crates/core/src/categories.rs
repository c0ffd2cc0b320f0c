//! Columns whose values are labels and not amounts.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::{Error, Result, TimeSeries};

impl TimeSeries {
    /// Adds a categorical column from text. Each cell becomes the position of its text among the
    /// sorted [`labels`](Self::labels), and an empty cell is missing.
    ///
    /// # Errors
    /// If the name is taken or the length differs.
    pub fn with_text_column(
        mut self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let (name, cells) = (name.into(), cells.into_iter().collect::<Vec<_>>());
        let texts = || cells.iter().map(AsRef::as_ref);
        let labels: BTreeSet<&str> = texts().filter(|text| !text.is_empty()).collect();
        let labels: Vec<&str> = labels.into_iter().collect();
        let code = |text| labels.binary_search(&text).map_or(f64::NAN, |code| code as f64);
        self.columns.push(texts().map(code).collect());
        self.categories.insert(name.clone(), labels.into_iter().map(str::to_owned).collect());
        self.names.push(name);
        self.checked()
    }

    /// Declares that the values 0, 1, … of the column `name` stand for `labels`.
    ///
    /// # Errors
    /// If the name is unknown, or a value that is not missing has no label.
    pub fn with_labels(
        mut self,
        name: &str,
        labels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let labels: Arc<[String]> = labels.into_iter().map(Into::into).collect();
        let is_code =
            |value: f64| value.fract() == 0.0 && (0.0..labels.len() as f64).contains(&value);
        if let Some(value) = self.column(name)?.iter().find(|&&v| v.is_finite() && !is_code(v)) {
            let problem =
                format!("holds {value}, which stands for none of its {} labels", labels.len());
            return Err(Error::InvalidColumn { name: name.into(), problem });
        }
        self.categories.insert(name.into(), labels);
        Ok(self)
    }

    /// Declares that the numbers in these columns are labels, such as a gear or a mode.
    ///
    /// # Errors
    /// [`Error::UnknownVariable`], which lists the names that exist.
    pub fn with_categorical(
        mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        for name in names {
            self.index_of(name.as_ref())?;
            self.categories.entry(name.as_ref().to_owned()).or_default();
        }
        Ok(self)
    }

    /// Whether the column `name` was declared categorical, or came from text.
    pub fn is_categorical(&self, name: &str) -> bool {
        self.categories.contains_key(name)
    }

    /// The texts that the values 0, 1, … of the column `name` stand for, if it has any.
    pub fn labels(&self, name: &str) -> &[String] {
        self.categories.get(name).map_or(&[], |labels| labels)
    }
}

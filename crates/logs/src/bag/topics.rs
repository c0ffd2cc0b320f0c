//! Matches the columns asked for with a bag's topics, and routes each message to its topic.

use std::collections::{BTreeMap, HashMap, HashSet};

use causalkin_core::wording::listing;
use causalkin_core::{Error, Notice, NoticeKind};

use super::plan::{LONG_ARRAY, below};
use super::records::damaged;
use super::schema::{self, Shape};
use super::topic::Topic;
use crate::clock::Track;
use crate::reader::MAX_COLUMNS;
use crate::{Problem, ReadError};

pub(super) struct Topics {
    /// The paths asked for, where the empty path stands for the whole bag.
    requests: Vec<String>,
    /// Every topic, and its place in `chosen` once it has one.
    known: BTreeMap<String, Option<usize>>,
    chosen: Vec<Topic>,
    /// The columns of all chosen topics together.
    columns: usize,
    /// Topics that nobody named and that cannot be decoded, and why.
    unreadable: BTreeMap<String, String>,
    /// By their ids in the current file.
    schemas: HashMap<u16, Schema>,
    routes: Vec<Route>,
}

struct Schema {
    name: String,
    encoding: String,
    definition: String,
}

#[derive(Clone)]
enum Route {
    Undeclared,
    Unwanted,
    /// Wanted, but with no message yet: its topic, its schema, and whether it is in CDR.
    Silent(Box<(String, u16, bool)>),
    To(usize),
}

/// A column's name as the bag's columns have it: one slash first and none last.
pub(super) fn column_name(name: &str) -> String {
    format!("/{}", name.trim().trim_matches('/'))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Topics {
    pub fn new(columns: &[String], episode: Option<&str>) -> Self {
        let named = columns.iter().map(String::as_str).chain(episode).map(column_name);
        Self {
            requests: columns.is_empty().then(String::new).into_iter().chain(named).collect(),
            known: BTreeMap::new(),
            chosen: Vec::new(),
            columns: 0,
            unreadable: BTreeMap::new(),
            schemas: HashMap::new(),
            routes: Vec::new(),
        }
    }

    /// Each file numbers its schemas and channels anew.
    pub fn start_file(&mut self) {
        self.schemas.clear();
        self.routes.clear();
    }

    pub fn schema(&mut self, id: u16, name: &[u8], encoding: &[u8], definition: &[u8]) {
        let (name, encoding, definition) = (text(name), text(encoding), text(definition));
        self.schemas.insert(id, Schema { name, encoding, definition });
    }

    pub fn channel(&mut self, id: u16, schema: u16, topic: &[u8], encoding: &[u8]) {
        let (id, topic) = (usize::from(id), column_name(&text(topic)));
        self.routes.resize(self.routes.len().max(id + 1), Route::Undeclared);
        self.known.entry(topic.clone()).or_default();
        if let Route::Undeclared = self.routes[id] {
            self.routes[id] = if self.paths_in(&topic).next().is_some() {
                Route::Silent(Box::new((topic, schema, encoding == b"cdr")))
            } else {
                Route::Unwanted
            };
        }
    }

    pub fn wants(&self, channel: u16) -> bool {
        !matches!(self.routes.get(usize::from(channel)), Some(Route::Unwanted))
    }

    pub fn message(
        &mut self,
        channel: u16,
        logged: i64,
        message: &[u8],
        offset: u64,
    ) -> Result<(), ReadError> {
        match self.routes.get(usize::from(channel)).unwrap_or(&Route::Undeclared) {
            Route::Unwanted => Ok(()),
            Route::Undeclared => Err(damaged(offset, "a message belongs to no channel")),
            Route::Silent(silent) => {
                let (topic, schema, is_cdr) = (**silent).clone();
                self.routes[usize::from(channel)] = self.open(topic, schema, is_cdr, message)?;
                self.message(channel, logged, message, offset)
            }
            &Route::To(index) => {
                let topic = &mut self.chosen[index];
                topic.push(logged, message).ok_or_else(|| {
                    let name = &topic.track.name;
                    damaged(offset, format!("a message of `{name}` does not fit its definition"))
                })
            }
        }
    }

    /// The tracks that hold columns, and the columns' names in the order asked for.
    pub fn finish(
        self,
        notices: &mut Vec<Notice>,
    ) -> Result<(Vec<Track<'static>>, Vec<String>), ReadError> {
        let (mut names, mut seen) = (Vec::new(), HashSet::new());
        let mut given: HashMap<String, Vec<&String>> = HashMap::new();
        for topic in self.known.values().flatten().map(|&index| &self.chosen[index]) {
            given.entry(String::new()).or_default().extend(topic.track.column_names());
            for (path, columns) in &topic.requests {
                given.entry(topic.track.name.clone() + path).or_default().extend(columns);
            }
        }
        for request in &self.requests {
            let columns = given.get(request).filter(|columns| !columns.is_empty());
            let columns = columns.ok_or_else(|| self.explain(request))?;
            names.extend(columns.iter().filter(|name| seen.insert(**name)).copied().cloned());
        }
        notices.extend(self.left_out_notices());
        let tracks = self.chosen.into_iter().map(|topic| topic.track);
        Ok((tracks.filter(|track| !track.columns.is_empty()).collect(), names))
    }

    /// What the requests ask of `topic`.
    fn paths_in(&self, topic: &str) -> impl Iterator<Item = &str> {
        self.requests
            .iter()
            .filter_map(move |r| if r.is_empty() { Some("") } else { below(topic, r) })
    }

    /// The route of a channel whose first `message` has come.
    fn open(
        &mut self,
        name: String,
        schema: u16,
        is_cdr: bool,
        message: &[u8],
    ) -> Result<Route, ReadError> {
        let earlier = self.known.get(&name).copied().flatten();
        let shape = self.shape(schema, is_cdr).and_then(|shape| match earlier {
            Some(index) if self.chosen[index].shape != shape => {
                Err("the definition of its messages changes within the bag".into())
            }
            _ => Ok(shape),
        });
        match (shape, earlier) {
            (Ok(_), Some(index)) => Ok(Route::To(index)),
            (Err(cause), Some(_)) => Err(Problem::Topic { topic: name, cause }.into()),
            (Err(cause), None) => {
                self.unreadable.insert(name, cause);
                Ok(Route::Unwanted)
            }
            (Ok(shape), None) => {
                let mut topic =
                    Topic::new(&name, shape, self.paths_in(&name).map(Into::into).collect());
                topic.plan(message, MAX_COLUMNS - self.columns)?;
                self.columns += topic.track.columns.len();
                let is_idle = topic.track.columns.is_empty();
                self.known.insert(name, Some(self.chosen.len()));
                self.chosen.push(topic);
                Ok(if is_idle { Route::Unwanted } else { Route::To(self.chosen.len() - 1) })
            }
        }
    }

    fn shape(&self, schema: u16, is_cdr: bool) -> Result<Shape, String> {
        match self.schemas.get(&schema) {
            _ if !is_cdr => Err("its messages are not in CDR, the encoding of ROS 2".into()),
            Some(schema) if schema.encoding == "ros2msg" => {
                schema::parse(&schema.name, &schema.definition)
            }
            _ => Err("the bag holds no `ros2msg` definition of its messages".into()),
        }
    }

    /// Why `request` gave no column.
    fn explain(&self, request: &str) -> ReadError {
        let name = request.to_owned();
        let Some((topic, index)) = self.known.iter().rfind(|(t, _)| below(t, request).is_some())
        else {
            if request.is_empty() || self.known.is_empty() {
                return Error::NoVariables.into();
            }
            return Error::UnknownVariable { name, known: self.known.keys().cloned().collect() }
                .into();
        };
        let mut known = Vec::new();
        index.inspect(|&index| self.chosen[index].shape.list(topic, &mut known));
        let cause = match self.unreadable.get(topic) {
            Some(cause) => cause.clone(),
            None if index.is_none() => "it has no messages".into(),
            None if known.is_empty() => "its messages hold no numbers".into(),
            None if known.iter().any(|path| below(request, path).is_some()) => {
                format!("`{request}` is empty in its first message, or only holds long arrays")
            }
            None => return Error::UnknownVariable { name, known }.into(),
        };
        Problem::Topic { topic: topic.clone(), cause }.into()
    }

    fn left_out_notices(&self) -> Vec<Notice> {
        let mut notices: Vec<_> = self.chosen.iter().filter_map(Topic::strangers_notice).collect();
        let arrays: Vec<_> = self.chosen.iter().flat_map(|topic| &topic.long_arrays).collect();
        if !arrays.is_empty() {
            let message = format!(
                "arrays of more than {LONG_ARRAY} elements are read only if named, so these were \
                 left out: {}",
                listing(&arrays)
            );
            notices.push(Notice::new(NoticeKind::LeftOut, arrays, message));
        }
        notices.extend(self.unreadable.iter().map(|(topic, cause)| {
            Notice::new(NoticeKind::LeftOut, [topic], format!("`{topic}` was left out: {cause}"))
        }));
        notices
    }
}

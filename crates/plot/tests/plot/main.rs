//! The pictures, read back as XML.

mod any_graph;
mod graphs;
mod grid;
mod summary;
mod svg;

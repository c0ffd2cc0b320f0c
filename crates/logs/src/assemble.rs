use causalkin_core::{Result, TimeSeries};

/// A series of new `columns` with the notices and angles of `source`, in episodes of these
/// `lengths`, whose rows each span `stride` rows of `source`.
pub(crate) fn assemble(
    source: &TimeSeries,
    columns: Vec<(String, Vec<f64>)>,
    lengths: impl IntoIterator<Item = usize>,
    stride: usize,
) -> Result<TimeSeries> {
    let series = TimeSeries::from_columns(columns)?.with_episodes(lengths)?;
    let series = series.with_notices(source.notices().iter().cloned());
    let series = series.with_angles(source.angles())?;
    match source.step_seconds() {
        Some(seconds) => series.with_step_seconds(seconds * stride as f64),
        None => Ok(series),
    }
}

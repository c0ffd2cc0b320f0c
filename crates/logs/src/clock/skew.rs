//! Finds out whether the sources' clocks agree, and if not, moves their stamps onto one.
//!
//! A reading arrives after it is taken, by a delay that varies but has a floor. So the lower convex
//! hull of (stamp, arrival) maps a source's clock onto the shared one, with its offset and drift
//! and without the jitter of delivery. Zhang, Liu and Xia (2002), "Clock synchronization algorithms
//! for network measurements".

use std::borrow::Cow;

use causalkin_core::wording::{listing, significant};
use causalkin_core::{Notice, NoticeKind};

use super::{Track, quantile};

/// Clocks closer than this many nanoseconds cannot be told from unequal delays in delivery.
const TOLERANCE: f64 = 20e6;
/// A delay that shrinks by this many nanoseconds from one reading to the next is a clock being set.
const JUMP: i64 = 250_000_000;
/// The number of moments at which the clocks are compared.
const PROBES: usize = 9;

/// Replaces each track's `received` by the best times on one clock. Tracks are sorted and stay so.
pub(super) fn unify(tracks: &mut [Track]) -> Option<Notice> {
    let mut jumped = vec![false; tracks.len()];
    for (track, jumped) in tracks.iter_mut().zip(&mut jumped) {
        let advances = track.stamps.windows(2).filter(|pair| pair[0] < pair[1]).count();
        if 2 * advances < track.stamps.len() {
            // Stamps that were never filled in, or too few to follow.
            track.stamps = Cow::default();
        } else if track.stamps != track.received {
            *jumped = remove_jitter(track);
            track.sort();
        }
    }
    let leads = leads(tracks);
    let agree = (0..PROBES).all(|probe| {
        let leads = leads.iter().map(|leads| leads[probe]);
        let spread = leads.clone().fold(f64::MIN, f64::max) - leads.fold(f64::MAX, f64::min);
        spread <= TOLERANCE
    });
    if !agree || jumped.contains(&true) {
        return notice(tracks, &leads, &jumped);
    }
    // One clock made all the stamps, and it knows best: it may be simulated time. A track without
    // stamps must be able to join it, though.
    if tracks.iter().all(|track| !track.stamps.is_empty() || track.received.is_empty()) {
        for track in tracks {
            track.received = std::mem::take(&mut track.stamps);
            track.sort();
        }
    }
    None
}

/// Moves each arrival back to the floor of the delay. Returns whether the source's clock jumped.
fn remove_jitter(track: &mut Track) -> bool {
    let (stamps, received) = (&track.stamps, track.received.to_mut());
    let intervals = stamps.windows(2).map(|pair| (pair[1] - pair[0]) as f64).collect();
    let leap = (5.0 * quantile(intervals, 0.5).unwrap_or(0.0)) as i64;
    let (mut start, mut jumped) = (0, false);
    for end in 1..=stamps.len() {
        let jumps = end < stamps.len() && {
            let (taken, arrived) =
                (stamps[end] - stamps[end - 1], received[end] - received[end - 1]);
            taken < 0 || (taken > leap && taken.saturating_sub(arrived) > JUMP)
        };
        if jumps || end == stamps.len() {
            jumped |= jumps && (stamps[end] - stamps[end - 1]).abs() > JUMP;
            lower_to_hull(&stamps[start..end], &mut received[start..end]);
            start = end;
        }
    }
    jumped
}

/// Lowers each of `received` onto the lower convex hull of the points, whose stamps do not fall.
fn lower_to_hull(stamps: &[i64], received: &mut [i64]) {
    let step = |received: &[i64], from: usize, to: usize| {
        ((stamps[to] - stamps[from]) as f64, (received[to] - received[from]) as f64)
    };
    let mut hull: Vec<usize> = Vec::new();
    for point in 0..stamps.len() {
        while let [.., first, middle] = hull[..] {
            let (near, far) = (step(received, first, middle), step(received, first, point));
            if near.1 * far.0 < far.1 * near.0 {
                break;
            }
            hull.pop();
        }
        hull.push(point);
    }
    for edge in hull.windows(2) {
        let (run, rise) = step(received, edge[0], edge[1]);
        for point in edge[0] + 1..edge[1] {
            let along = (stamps[point] - stamps[edge[0]]) as f64 / run.max(1.0);
            let lowered = received[edge[0]].saturating_add((along * rise).round() as i64);
            received[point] = received[point].min(lowered);
        }
    }
}

/// For each track, how far its stamps are ahead of the shared clock at even moments of the log;
/// NaN where it has no readings.
fn leads(tracks: &[Track]) -> Vec<[f64; PROBES]> {
    let typical = |end: fn(&[i64]) -> Option<&i64>| {
        let ends = tracks.iter().filter_map(|track| end(&track.received)).map(|&time| time as f64);
        quantile(ends.collect(), 0.5).unwrap_or(0.0)
    };
    let (first, last) = (typical(<[i64]>::first), typical(<[i64]>::last));
    let moment = |probe: usize| first + (last - first) * (probe + 1) as f64 / (PROBES + 1) as f64;
    tracks.iter().map(|track| std::array::from_fn(|p| lead_at(track, moment(p) as i64))).collect()
}

fn lead_at(track: &Track, moment: i64) -> f64 {
    let times = &track.received;
    if track.stamps.is_empty() {
        return if times.is_empty() { f64::NAN } else { 0.0 };
    }
    // Beyond its ends, a track keeps the lead that it had there.
    let after = times.partition_point(|&time| time <= moment).min(times.len() - 1);
    let before = after.saturating_sub(1);
    let lead = |index: usize| (track.stamps[index] - times[index]) as f64;
    let along =
        (moment as f64 - times[before] as f64) / (times[after] - times[before]).max(1) as f64;
    lead(before) + along.clamp(0.0, 1.0) * (lead(after) - lead(before))
}

fn notice(tracks: &[Track], leads: &[[f64; PROBES]], jumped: &[bool]) -> Option<Notice> {
    let largest = |index: usize| {
        let known = leads[index].into_iter().filter(|lead| !lead.is_nan());
        known.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
    };
    let moved = (0..tracks.len()).filter(|&at| jumped[at] || largest(at).abs() > TOLERANCE / 2.0);
    let lead = moved.clone().map(largest).max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let message = format!(
        "the stamps of {} {}run up to {} s {} the recorder's clock, so every stamp was moved onto \
         that clock",
        listing(&moved.clone().map(|index| &tracks[index].name).collect::<Vec<_>>()),
        if jumped.contains(&true) { "jump, and " } else { "" },
        significant(lead.abs() / 1e9, 2),
        if lead > 0.0 { "ahead of" } else { "behind" },
    );
    let columns = moved.flat_map(|index| tracks[index].column_names());
    Some(Notice::new(NoticeKind::ClockSkew, columns, message))
}

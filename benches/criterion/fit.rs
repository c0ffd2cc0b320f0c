//! Times the whole `fit` through the library.

use causalkin_benches::WORKLOADS;
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};

fn fit(criterion: &mut Criterion) {
    for workload in WORKLOADS {
        let log = workload.simulate().unwrap();
        let mut group = criterion.benchmark_group(workload.name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.bench_function("pcmci", |bench| bench.iter(|| workload.pcmci().fit(&log).unwrap()));
        group.bench_function("fpcmci", |bench| bench.iter(|| workload.fpcmci().fit(&log).unwrap()));
        group.finish();
    }
}

criterion_group!(benches, fit);
criterion_main!(benches);

// A block loads a tile by rows into shared memory, and stores it by columns. A padding word in each row
// spreads a column over the banks.
//@ mirrors(triton)
//@ ROWS = tune(128 if M * N > 2**24 else 64, 64, 128)
//@ WARPS = tune(ROWS // 16, 4, 8)
//@ COLUMNS = 64
//@ PACK = 16 // itemsize(T)
//@ constants(T, M, N, ROWS, COLUMNS, THREADS=32 * WARPS)
//@ constants(READ=PACK if N % PACK == 0 else 1, WRITTEN=PACK if M % PACK == 0 else 1)
//@ launch(transpose, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), block=32 * WARPS,
//@        shared=4 * ROWS * (COLUMNS + 1), args=[x, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;
use core::array::from_fn;

const PITCH: usize = COLUMNS + 1;
const LOADS: usize = ROWS * COLUMNS / READ / THREADS;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn transpose(x: *const T, y: *mut T) {
    let tiles = N.div_ceil(COLUMNS);
    let (top, left) = (gpu::block() / tiles * ROWS, gpu::block() % tiles * COLUMNS);
    let tile = gpu::Shared::get();

    let place = |step| {
        let first = (step * THREADS + gpu::thread()) * READ;
        (first / COLUMNS, first % COLUMNS)
    };
    let held: [[f32; READ]; LOADS] = from_fn(|step| {
        let (row, column) = place(step);
        unsafe { gpu::load(x.add((top + row).min(M - 1) * N + (left + column).min(N - READ))) }
    });
    for (step, values) in held.iter().enumerate() {
        let (row, column) = place(step);
        (0..READ).for_each(|i| unsafe { tile.write(row * PITCH + column + i, values[i]) });
    }
    gpu::sync_threads();

    for step in 0..ROWS * COLUMNS / WRITTEN / THREADS {
        let first = (step * THREADS + gpu::thread()) * WRITTEN;
        let (column, row) = (first / ROWS, first % ROWS);
        if left + column < N && top + row < M {
            let values: [f32; WRITTEN] = from_fn(|i| unsafe { tile.read((row + i) * PITCH + column) });
            unsafe { gpu::store(y.add((left + column) * M + top + row), values) };
        }
    }
}

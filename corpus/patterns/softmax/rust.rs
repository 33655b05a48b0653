// A warp, or for long rows the whole block, holds a row in registers, so each is read once.
//@ mirrors(triton)
//@ TILE = tune(1024, 2048)
//@ PER_THREAD = tune(32, 16, 64)
//@ COLUMNS = next_pow2(N)
//@ ROWS = max(1, TILE // COLUMNS)
//@ WARPS = min(32, cdiv(ROWS * COLUMNS, 32 * PER_THREAD))
//@ require(N <= 64 * 1024)
//@ WIDTH = 8 if N % 8 == 0 else 1
//@ TEAM = 32 * max(1, WARPS // ROWS)
//@ constants(M, N, ROWS, WIDTH, TEAM, THREADS=32 * WARPS)
//@ launch(softmax, grid=cdiv(M, ROWS), block=32 * WARPS, shared=8 * WARPS, args=[x, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;
use core::array::from_fn;
use gpu::Bf16;

const PIECES: usize = N.div_ceil(TEAM * WIDTH);
const TEAMS: usize = THREADS / TEAM;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn softmax(x: *const Bf16, y: *mut Bf16) {
    let column = |piece| (piece * TEAM + gpu::thread() % TEAM) * WIDTH;
    let is_inside = |piece| (piece + 1) * TEAM * WIDTH <= N || column(piece) < N;
    for turn in 0..ROWS / TEAMS {
        let row = gpu::block() * ROWS + turn * TEAMS + gpu::thread() / TEAM;
        let start = row.min(M - 1) * N;
        let held: [[f32; WIDTH]; PIECES] = from_fn(|piece| match is_inside(piece) {
            true => unsafe { gpu::load(x.add(start + column(piece))) },
            false => [f32::NEG_INFINITY; WIDTH],
        });
        // A NaN is lost in the maximum, but not in the sum.
        let own_top = held.as_flattened().iter().fold(f32::NEG_INFINITY, |a, &b| a.max(b));
        let top = unsafe { gpu::across::<TEAM>(own_top, 0, f32::max) };
        let powers = held.map(|values| values.map(|value| gpu::exp2((value - top) * gpu::LOG2E)));
        let total = unsafe {
            gpu::across::<TEAM>(powers.as_flattened().iter().sum(), THREADS / gpu::WARP, |a, b| a + b)
        };
        let scale = gpu::divide(1.0, total);
        for (piece, values) in powers.iter().enumerate() {
            if row < M && is_inside(piece) {
                unsafe { gpu::store(y.add(start + column(piece)), values.map(|value| value * scale)) };
            }
        }
    }
}

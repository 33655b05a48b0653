// Reads each matrix once. A team of warps takes a row at a time from its block's chunk, and keeps the
// parameters' gradients in registers. A second launch adds the blocks' shares.
//@ mirrors(triton)
//@ WAVES = tune(1 if M * N < 2**21 or N > 4096 else 2, 1, 2, 4)
//@ COLUMNS = next_pow2(N)
//@ ROWS = max(1, 4096 // COLUMNS)
//@ WARPS = 8 if COLUMNS <= 4096 else 16
//@ CHUNK = split_chunk(M, split_parts(M, 1, WAVES * SMS, 0, ROWS), ROWS)
//@ PARTS = cdiv(M, CHUNK)
//@ require(N <= 8192)
//@ weight_parts = scratch(f32, [PARTS, N])
//@ bias_parts = scratch(f32, [PARTS, N])
//@ PACK = 16 // itemsize(T)
//@ TEAM = 32 * max(1, WARPS // ROWS)
//@ constants(T, M, N, CHUNK, PARTS, TEAM, THREADS=32 * WARPS, WIDTH=PACK if N % PACK == 0 else 1)
//@ launch(backward, grid=PARTS, block=32 * WARPS, shared=4 * max(2 * WARPS, 32 * WARPS // TEAM * N),
//@        args=[grad, x, mean, rstd, weight, grad_x, weight_parts, bias_parts])
//@ launch(finish, grid=cdiv(N, 16), block=256, shared=4 * 256,
//@        args=[weight_parts, bias_parts, grad_weight, grad_bias])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;
use core::array::from_fn;

const PIECES: usize = N.div_ceil(TEAM * WIDTH);
const TEAMS: usize = THREADS / TEAM;
const WARPS: usize = THREADS / gpu::WARP;

/// One thread's share of a row, with zeros past the row's end.
type Share = [[f32; WIDTH]; PIECES];

fn column(piece: usize) -> usize {
    (piece * TEAM + gpu::thread() % TEAM) * WIDTH
}

unsafe fn load_share(row: *const T) -> Share {
    from_fn(
        |piece| if column(piece) < N { unsafe { gpu::load(row.add(column(piece))) } } else { [0.0; WIDTH] },
    )
}

fn each(compute: impl Fn(usize, usize) -> f32) -> Share {
    from_fn(|piece| from_fn(|i| compute(piece, i)))
}

/// The mean over the team's row. Each `slot` has its own words of shared memory.
unsafe fn row_mean(share: Share, slot: usize) -> f32 {
    let own = share.as_flattened().iter().sum();
    unsafe { gpu::across::<TEAM>(own, slot * WARPS, |a, b| a + b) * (1.0 / N as f32) }
}

/// Adds the teams' shares, and writes the block's row of partial sums.
unsafe fn store_part(share: Share, parts: *mut f32) {
    let shared = gpu::Shared::get();
    gpu::sync_threads();
    for (piece, values) in share.iter().enumerate().filter(|&(piece, _)| column(piece) < N) {
        (0..WIDTH)
            .for_each(|i| unsafe { shared.write(gpu::thread() / TEAM * N + column(piece) + i, values[i]) });
    }
    gpu::sync_threads();
    for column in (gpu::thread()..N).step_by(THREADS) {
        unsafe {
            *parts.add(gpu::block() * N + column) =
                (0..TEAMS).map(|team| shared.read(team * N + column)).sum()
        };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn backward(
    grad: *const T,
    x: *const T,
    mean: *const f32,
    rstd: *const f32,
    weight: *const T,
    grad_x: *mut T,
    weight_parts: *mut f32,
    bias_parts: *mut f32,
) {
    let w = unsafe { load_share(weight) };
    let (mut for_weight, mut for_bias) = (each(|_, _| 0.0), each(|_, _| 0.0));
    let first = gpu::block() * CHUNK;
    for step in 0..CHUNK.min(M - first).div_ceil(TEAMS) {
        let wanted = first + step * TEAMS + gpu::thread() / TEAM;
        let row = wanted.min(M - 1);
        let (dy, h, centre, scale) = unsafe {
            (load_share(grad.add(row * N)), load_share(x.add(row * N)), *mean.add(row), *rstd.add(row))
        };
        let normal = each(|p, i| (h[p][i] - centre) * scale);
        let g = each(|p, i| dy[p][i] * w[p][i]);
        let (shift, slope) = unsafe { (row_mean(g, 0), row_mean(each(|p, i| g[p][i] * normal[p][i]), 1)) };
        if wanted >= M {
            continue;
        }
        let gradient = each(|p, i| gpu::fma(-normal[p][i], slope, g[p][i] - shift) * scale);
        for piece in (0..PIECES).filter(|&piece| column(piece) < N) {
            unsafe { gpu::store(grad_x.add(row * N + column(piece)), gradient[piece]) };
        }
        for_weight = each(|p, i| gpu::fma(dy[p][i], normal[p][i], for_weight[p][i]));
        for_bias = each(|p, i| for_bias[p][i] + dy[p][i]);
    }
    unsafe {
        store_part(for_weight, weight_parts);
        store_part(for_bias, bias_parts);
    }
}

/// Sixteen columns, each by sixteen threads.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn finish(
    weight_parts: *const f32,
    bias_parts: *const f32,
    grad_weight: *mut f32,
    grad_bias: *mut f32,
) {
    let shared = gpu::Shared::get();
    let column = gpu::block() * 16 + gpu::thread() % 16;
    let own_sum = |parts: *const f32| -> f32 {
        let rows = (0..PARTS.div_ceil(16)).map(|step| step * 16 + gpu::thread() / 16);
        rows.map(
            |part| if part < PARTS && column < N { unsafe { *parts.add(part * N + column) } } else { 0.0 },
        )
        .sum()
    };
    for (own, total) in [(own_sum(weight_parts), grad_weight), (own_sum(bias_parts), grad_bias)] {
        unsafe { shared.write(gpu::thread(), own) };
        gpu::sync_threads();
        if gpu::thread() < 16 && column < N {
            unsafe { *total.add(column) = (0..16).map(|k| shared.read(k * 16 + gpu::thread())).sum() };
        }
        gpu::sync_threads();
    }
}

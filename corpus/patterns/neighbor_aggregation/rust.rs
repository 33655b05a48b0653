// A warp takes a node, and each lane up to sixteen bytes of its features. The lanes fetch a batch of edges
// together and hand them round, so that the batch's cache misses overlap.
//@ mirrors(triton)
//@ EDGES = tune(16 if E >= 16 * R else 8, 4, 8, 16)
//@ WIDTH = 4 if F % 4 == 0 else 1
//@ constants(F, EDGES, WIDTH)
//@ launch(aggregate, grid=[R, cdiv(F, 32 * WIDTH)], block=32,
//@        args=[offsets, neighbors, weights, features, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;
use core::array::from_fn;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn aggregate(
    offsets: *const i32,
    neighbors: *const i32,
    weights: *const f32,
    features: *const f32,
    y: *mut f32,
) {
    let (node, lane) = (gpu::block(), gpu::thread());
    let column = (gpu::block_y() * gpu::WARP + lane) * WIDTH;
    let (start, end) = unsafe { (*offsets.add(node) as usize, *offsets.add(node + 1) as usize) };
    let mut total = [0.0; WIDTH];
    for first in (start..end).step_by(EDGES) {
        let edge = (first + lane % EDGES).min(end - 1);
        let (neighbor, weight) = unsafe { (*neighbors.add(edge) as u32, (*weights.add(edge)).to_bits()) };
        let rows: [[f32; WIDTH]; EDGES] = from_fn(|k| {
            let row = gpu::shuffle(neighbor, k) as usize;
            unsafe { gpu::load(features.add(row * F + column.min(F - WIDTH))) }
        });
        let scales: [f32; EDGES] = from_fn(|k| f32::from_bits(gpu::shuffle(weight, k)));
        // Rust has no `#pragma unroll`, and LLVM keeps `rows` in registers only if each loop over it is short.
        total = from_fn(|i| {
            (0..EDGES).fold(total[i], |sum, k| {
                if k < end - first { gpu::fma(scales[k], rows[k][i], sum) } else { sum }
            })
        });
    }
    if column < F {
        unsafe { gpu::store(y.add(node * F + column), total) };
    }
}

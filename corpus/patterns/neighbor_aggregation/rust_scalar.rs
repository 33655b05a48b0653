// One thread for each feature of each node, which walks the node's edges one by one: the plain way to write
// it.
//@ constants(R, F)
//@ launch(aggregate, grid=cdiv(R * F, 256), block=256, args=[offsets, neighbors, weights, features, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn aggregate(
    offsets: *const i32,
    neighbors: *const i32,
    weights: *const f32,
    features: *const f32,
    y: *mut f32,
) {
    let i = gpu::block() * 256 + gpu::thread();
    if i >= R * F {
        return;
    }
    unsafe {
        let mut total = 0.0;
        for edge in *offsets.add(i / F) as usize..*offsets.add(i / F + 1) as usize {
            total =
                gpu::fma(*weights.add(edge), *features.add(*neighbors.add(edge) as usize * F + i % F), total);
        }
        *y.add(i) = total;
    }
}

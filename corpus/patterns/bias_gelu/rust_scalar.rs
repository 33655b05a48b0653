// One thread for each element, with loads of four bytes: the plain way to write it.
//@ constants(M, N)
//@ launch(bias_gelu, grid=cdiv(M * N, 256), block=256, args=[x, bias, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn bias_gelu(x: *const f32, bias: *const f32, y: *mut f32) {
    let i = gpu::block() * 256 + gpu::thread();
    if i < M * N {
        unsafe { *y.add(i) = gpu::gelu_tanh(*x.add(i) + *bias.add(i % N)) };
    }
}

// The tile of the Triton port, in loads of sixteen bytes. A thread keeps one piece of the bias for all its
// rows, and loads them all before it computes.
//@ mirrors(triton)
//@ TILE = tune(4096 if M * N < 8e6 else 2048, 1024, 2048, 4096)
//@ WARPS = tune(8, 4)
//@ COLUMNS = min(256, next_pow2(N))
//@ ROWS = TILE // COLUMNS
//@ WIDTH = 4 if N % 4 == 0 else 1
//@ THREADS = max(32 * WARPS, COLUMNS // WIDTH)
//@ constants(M, N, ROWS, COLUMNS, WIDTH, THREADS)
//@ launch(bias_gelu, grid=cdiv(M, ROWS) * cdiv(N, COLUMNS), block=THREADS, args=[x, bias, y])
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, core_intrinsics, stdarch_nvptx)]
mod gpu;
use core::array::from_fn;

const ACROSS: usize = COLUMNS / WIDTH;
const DOWN: usize = THREADS / ACROSS;
const STEPS: usize = ROWS / DOWN;

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn bias_gelu(x: *const f32, bias: *const f32, y: *mut f32) {
    let tiles = N.div_ceil(COLUMNS);
    let column = gpu::block() % tiles * COLUMNS + gpu::thread() % ACROSS * WIDTH;
    let row = |step| gpu::block() / tiles * ROWS + gpu::thread() / ACROSS + step * DOWN;
    if column >= N {
        return;
    }
    let shift: [f32; WIDTH] = unsafe { gpu::load(bias.add(column)) };
    let held: [[f32; WIDTH]; STEPS] =
        from_fn(|step| unsafe { gpu::load(x.add(row(step).min(M - 1) * N + column)) });
    for (step, values) in held.iter().enumerate() {
        if M % ROWS == 0 || row(step) < M {
            let activated: [f32; WIDTH] = from_fn(|i| gpu::gelu_tanh(values[i] + shift[i]));
            unsafe { gpu::store(y.add(row(step) * N + column), activated) };
        }
    }
}

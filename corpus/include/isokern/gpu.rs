//! What Rust ports share: the thread's place, shared memory, shuffles, fast functions, and wide accesses.
//! A port that says `mod gpu;` needs the features asm_experimental_arch, core_intrinsics and stdarch_nvptx.
use core::arch::{asm, global_asm, nvptx};

pub const WARP: usize = 32;
pub const LOG2E: f32 = core::f32::consts::LOG2_E;

pub fn thread() -> usize {
    unsafe { nvptx::_thread_idx_x() as u32 as usize }
}

pub fn block() -> usize {
    unsafe { nvptx::_block_idx_x() as u32 as usize }
}

pub fn block_y() -> usize {
    unsafe { nvptx::_block_idx_y() as u32 as usize }
}

pub fn sync_threads() {
    unsafe { nvptx::_syncthreads() }
}

global_asm!(".extern .shared .align 16 .b8 isokern_shared[];");

/// The plan's `shared=` bytes. Rust has no address spaces, so they are reached by their own instructions.
#[derive(Clone, Copy)]
pub struct Shared(u32);

impl Shared {
    pub fn get() -> Shared {
        let start: u32;
        unsafe { asm!("mov.u32 {}, isokern_shared;", out(reg32) start, options(pure, nomem, nostack)) };
        Shared(start)
    }

    /// `word` counts 32 bits.
    pub unsafe fn read(self, word: usize) -> f32 {
        let value;
        unsafe {
            asm!("ld.shared.b32 {}, [{}];",
                 out(reg32) value, in(reg32) self.0 + 4 * word as u32, options(nostack))
        };
        value
    }

    pub unsafe fn write(self, word: usize, value: f32) {
        unsafe {
            asm!("st.shared.b32 [{}], {};",
                 in(reg32) self.0 + 4 * word as u32, in(reg32) value, options(nostack))
        };
    }
}

/// a * b + c. Rust never fuses a product and a sum by itself.
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    core::intrinsics::fmaf32(a, b, c)
}

pub fn exp2(x: f32) -> f32 {
    let y;
    unsafe { asm!("ex2.approx.ftz.f32 {}, {};", out(reg32) y, in(reg32) x, options(pure, nomem, nostack)) };
    y
}

/// To two ulps, as Triton divides.
pub fn divide(a: f32, b: f32) -> f32 {
    let y;
    unsafe {
        asm!("div.full.f32 {}, {}, {};",
             out(reg32) y, in(reg32) a, in(reg32) b, options(pure, nomem, nostack))
    };
    y
}

/// GELU's tanh form as x / (1 + e^(-2u)): one exponential and one division.
pub fn gelu_tanh(x: f32) -> f32 {
    const LINEAR: f32 = -2.0 * 0.797_884_6 * LOG2E;
    divide(x, 1.0 + exp2(x * fma(0.044715 * LINEAR * x, x, LINEAR)))
}

/// The value of the lane `from`. Every lane of the warp must call it.
pub fn shuffle(bits: u32, from: usize) -> u32 {
    let other;
    unsafe {
        asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;",
             out(reg32) other, in(reg32) bits, in(reg32) from as u32, options(nostack))
    };
    other
}

fn across_warp(mut value: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for distance in [16u32, 8, 4, 2, 1] {
        let other;
        unsafe {
            asm!("shfl.sync.bfly.b32 {}, {}, {}, 31, -1;",
                 out(reg32) other, in(reg32) value, in(reg32) distance, options(nostack))
        };
        value = combine(value, other);
    }
    value
}

/// Combines the values of each THREADS threads in a row, and gives all of them the result. Several warps use
/// the shared words from `first` on, one for each warp of the block.
pub unsafe fn across<const THREADS: usize>(
    value: f32,
    first: usize,
    combine: impl Fn(f32, f32) -> f32 + Copy,
) -> f32 {
    let value = across_warp(value, combine);
    if THREADS == WARP {
        return value;
    }
    let (shared, warps) = (Shared::get(), THREADS / WARP);
    if thread() % WARP == 0 {
        unsafe { shared.write(first + thread() / WARP, value) };
    }
    sync_threads();
    let own = first + thread() / THREADS * warps;
    (1..warps).fold(unsafe { shared.read(own) }, |all, warp| combine(all, unsafe { shared.read(own + warp) }))
}

/// A dtype of a tensor. All arithmetic is in f32.
pub trait Element: Copy {
    fn widen(self) -> f32;
    fn narrow(value: f32) -> Self;
}

impl Element for f32 {
    fn widen(self) -> f32 {
        self
    }

    fn narrow(value: f32) -> f32 {
        value
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bf16(u16);

impl Element for Bf16 {
    fn widen(self) -> f32 {
        f32::from_bits((self.0 as u32) << 16)
    }

    fn narrow(value: f32) -> Bf16 {
        let bits;
        unsafe {
            asm!("cvt.rn.bf16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack))
        };
        Bf16(bits)
    }
}

/// Sixteen bytes, which one instruction moves.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Wide([u32; 4]);

/// WIDTH elements in f32. If they make sixteen bytes, they must start on a multiple of that.
pub unsafe fn load<T: Element, const WIDTH: usize>(from: *const T) -> [f32; WIDTH] {
    if size_of::<[T; WIDTH]>() != size_of::<Wide>() {
        return core::array::from_fn(|i| unsafe { *from.add(i) }.widen());
    }
    let mut words = [0u32; 4];
    // Through the read-only cache, which LLVM uses only for a pointer that it knows to have no alias.
    unsafe {
        asm!("ld.global.nc.v4.b32 {{{}, {}, {}, {}}}, [{}];", out(reg32) words[0], out(reg32) words[1],
             out(reg32) words[2], out(reg32) words[3], in(reg64) from, options(pure, readonly, nostack));
        core::mem::transmute_copy::<_, [T; WIDTH]>(&words).map(T::widen)
    }
}

pub unsafe fn store<T: Element, const WIDTH: usize>(to: *mut T, values: [f32; WIDTH]) {
    let narrowed = values.map(T::narrow);
    if size_of::<[T; WIDTH]>() == size_of::<Wide>() {
        unsafe { *to.cast::<Wide>() = core::mem::transmute_copy(&narrowed) };
    } else {
        unsafe { *to.cast::<[T; WIDTH]>() = narrowed };
    }
}

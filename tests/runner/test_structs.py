"""A struct that a plan passes by value."""

from harness import SCALE

PORT = """//@ rule = struct(f32(3), pad(1), i64(N))
//@ launch(k, grid=cdiv(N, 128), block=128, args=[struct(i32(0), x, rule, y)])
struct Rule { float factor; bool negated; long long count; };
struct Work { int first; const float* x; Rule rule; float* y; };
extern "C" __global__ void k(Work work) {
  const int i = work.first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < work.rule.count && !work.rule.negated) work.y[i] = work.rule.factor * work.x[i];
}
"""


def test_its_members_reach_the_kernel_and_its_size_is_checked(project, device):
    project.add("scale", SCALE, whole=PORT, short=PORT.replace("struct(i32(0), x", "struct(x"))
    results = project.by_port("check", "--device", device, "--point", "ragged", code=1)
    assert (results["whole"]["status"], results["short"]["status"]) == ("ok", "compile_error")
    assert all(size in results["short"]["reason"] for size in ("32", "40"))

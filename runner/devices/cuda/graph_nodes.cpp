#include "runner/devices/cuda/graph_nodes.hpp"

#include "runner/devices/device.hpp"

namespace isokern {
namespace {

constexpr const char* kAction = "reading the graph";

LaunchRecord record_kernel(CUgraphNode node, CUdevice device) {
  CUDA_KERNEL_NODE_PARAMS params{};
  check(driver().cuGraphKernelNodeGetParams(node, &params), kAction);
  CUfunction function = params.func;
  if (!function) check(driver().cuKernelGetFunction(&function, params.kern), kAction);
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    check(driver().cuFuncGetAttribute(&value, which, function), kAction);
    return value;
  };
  const char* name = nullptr;
  check(driver().cuFuncGetName(&name, function), kAction);
  LaunchRecord record{.kernel = name,
                      .grid = {params.gridDimX, params.gridDimY, params.gridDimZ},
                      .block = {params.blockDimX, params.blockDimY, params.blockDimZ},
                      .shared_bytes = params.sharedMemBytes + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                      .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
                      .spill_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
  record.occupancy = occupancy(function, volume(record.block), params.sharedMemBytes, device);
  CUkernelNodeAttrValue cluster{};
  if (driver().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &cluster) ==
          CUDA_SUCCESS &&
      cluster.clusterDim.x > 0) {
    record.cluster = {cluster.clusterDim.x, cluster.clusterDim.y, cluster.clusterDim.z};
  }
  return record;
}

LaunchRecord record_memset(CUgraphNode node) {
  CUDA_MEMSET_NODE_PARAMS params{};
  check(driver().cuGraphMemsetNodeGetParams(node, &params), kAction);
  return {.kind = "memset",
          .kernel = "memset",
          .bytes = static_cast<int64_t>(params.elementSize * params.width * params.height)};
}

LaunchRecord record_copy(CUgraphNode node) {
  CUDA_MEMCPY3D params;
  check(driver().cuGraphMemcpyNodeGetParams(node, &params), kAction);
  return {.kind = "copy",
          .kernel = "copy",
          .bytes = static_cast<int64_t>(params.WidthInBytes * params.Height * params.Depth)};
}

}  // namespace

std::vector<LaunchRecord> record_nodes(CUgraph graph, CUdevice device) {
  size_t count = 0;
  check(driver().cuGraphGetNodes(graph, nullptr, &count), kAction);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) check(driver().cuGraphGetNodes(graph, nodes.data(), &count), kAction);

  std::vector<LaunchRecord> records;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    check(driver().cuGraphNodeGetType(node, &type), kAction);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      records.push_back(record_kernel(node, device));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
      records.push_back(record_memset(node));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      records.push_back(record_copy(node));
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      check(driver().cuGraphChildGraphNodeGetGraph(node, &child), kAction);
      for (LaunchRecord& record : record_nodes(child, device)) records.push_back(std::move(record));
    } else if (type != CU_GRAPH_NODE_TYPE_EMPTY) {
      fail("the graph has a node of type {}, which is no kernel, memset or copy, so its work cannot be timed",
           static_cast<int>(type));
    }
  }
  return records;
}

double occupancy(CUfunction function, int64_t threads, int64_t dynamic_shared_bytes, CUdevice device) {
  constexpr int64_t kWarpSize = 32;
  int blocks = 0;
  int most_threads = 1;
  driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, static_cast<int>(threads),
                                                       dynamic_shared_bytes);
  driver().cuDeviceGetAttribute(&most_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
  return static_cast<double>(blocks * round_up(threads, kWarpSize)) / most_threads;
}

}  // namespace isokern

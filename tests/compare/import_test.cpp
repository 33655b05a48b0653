#include "compare/import/import.hpp"

#include "corpus/support/files.hpp"
#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

struct Fixture {
  TemporaryFolder folder;

  Import imported(const std::string& bytes, const ImportOptions& options = {}) const {
    write_file(folder.path() / "gemm.txt", bytes);
    return import_files({(folder.path() / "gemm.txt").string()}, options);
  }

  /// "pattern/point/port=time", or the status where there is no time.
  Names read(const std::string& bytes, const ImportOptions& options = {}) const {
    Names lines;
    for (const Result& result : imported(bytes, options).results) {
      const std::string value =
          result.kernel_us ? fmt::format("{:g}", *result.kernel_us) : std::string(name_of(result.status));
      lines.push_back(fmt::format("{}/{}/{}={}", result.pattern, result.point, result.port, value));
    }
    return lines;
  }
};

const std::string kHeader = "pattern,point,port,status,kernel_us\n";

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE_METHOD(Fixture, "a CSV file reads the same however it was saved") {
  const std::string plain = kHeader + "a,x,p,ok,1234.5\nb,x,p,wrong,\n";
  const Names variants{
      plain,
      "\xEF\xBB\xBF" + plain,
      utf16(plain),
      "Results, final\nTimes in us\n\n" + plain,
      ",,,,\n" + plain + ",,,,\n\n",
      "[draft]\n" + plain + "Exported on Monday\n",
      plain + kHeader,
      plain + "Total,,,,1234.5\n",
      "pattern,point,port,status,kernel_us\r\na,x,p,ok,1234.5\r\nb,x,p,wrong",
      "sep=;\npattern;point;port;status;kernel_us\na;x;p;ok;1.234,5\nb;x;p;wrong;\n",
      "Kernel us\tSTATUS\tPort\tpoint\tPattern\tnotes\n1 234,5\tOK\tp\tx\ta\tfine\n7\tWrong\tp\tx\tb\n",
      "\"pattern\", \"point\" , port,status,kernel_us,\n \"a\", x ,p,ok,\"1,234.50\",\nb,x,p,wrong,,\n",
      kHeader + "a,x,p,ok,1.2345 ms\nb,x,p,wrong,\n",
      kHeader + "a,x,p,ok,1.2345E+03\nb,x,p,wrong,\n"};
  for (const std::string& saved : variants) {
    CAPTURE(saved);
    CHECK(read(saved) == Names{"a/x/p=1234.5", "b/x/p=wrong"});
  }
}

TEST_CASE_METHOD(Fixture, "1,234 means what the rest of the file shows, or is an error") {
  const std::string unclear = kHeader + "a,x,p,ok,\"1,234\"\n";
  CHECK(read(unclear + "b,x,p,ok,2.5\n").front() == "a/x/p=1234");
  CHECK(read(unclear + "b,x,p,ok,\"0,125\"\n").front() == "a/x/p=1.234");
  CHECK(read("pattern;point;port;status;kernel_us\na;x;p;ok;1,234\n").front() == "a/x/p=1.234");
  CHECK(read(unclear, {.decimal = "point"}).front() == "a/x/p=1234");
  CHECK_THROWS_WITH(read(unclear),
                    mentions("gemm.txt:2: the comma in '1,234' may mark decimals or thousands"));
  CHECK_THROWS_WITH(read(kHeader + "a,x,p,ok,1.5\nb,x,p,ok,\"1,5\"\n"),
                    mentions("gemm.txt:3: '1,5' has a decimal comma, but '1.5' on line 2"));
  CHECK_THROWS_WITH(read(kHeader + "a,x,p,ok,1.5\n", {.decimal = "comma"}),
                    mentions("not a number with a decimal comma"));
}

TEST_CASE_METHOD(Fixture, "a time that is zero, negative or no number makes a result that is not ok") {
  const std::string time = GENERATE(as<std::string>(), "0", "-3", "nan", "inf", "1e999", "1e-300", "", "N/A",
                                    "12abc", "0x10", "1.2.3");
  const Import import = imported(kHeader + "a,x,p,ok," + time + "\n");
  CHECK(import.results.at(0).status != Status::ok);
  CHECK_FALSE(import.results.at(0).kernel_us);
  CHECK_THAT(import.warnings.at(0), mentions("gemm.txt:2: p at a/x"));
}

TEST_CASE_METHOD(Fixture, "a file that cannot be read says where and why") {
  const auto [bytes, complaint] = GENERATE(table<std::string, std::string>({
      {" \n", "is empty"},
      {kHeader, "has no results"},
      {"PK\x03\x04rest", "save it as CSV"},
      {"name,time\na,1\n", "with a known header"},
      {"pattern,point,port,kernel_us\na,x,p,1\n", "has no column 'status'"},
      {kHeader + "a,x,p,okay,1\n", ":2: unknown status 'okay'"},
      {kHeader + "a,x,p,ok,1,5\n", ":2: has 6 cells, but the header has 5"},
      {kHeader + "a,,p,ok,1\n", ":2: result 1 has no point"},
      {kHeader + "a,x,p,ok,1\n\n\"b,x,p,ok,1\n", ":4: a quote opens here"},
      {kHeader + "a,x,p,ok,1\na,x,p,ok,2\n", ":3: a second, different result of p at a/x"},
      {"n,a_ms,A_ms\n1,2,3\n", "two columns named 'a_ms'"},
      {"{\n\"results\": [\n{]}", ":3: is not valid JSON"},
      {"{\"a\": 1}", "not in a known format"},
      {R"({"results": [{"pattern": 3, "status": "ok"}]})", "result 1: pattern: expected a string, not 3"},
      {R"({"results": [7]})", "result 1 has no status"},
      {std::string(100'000, '['), "nested more than 100 deep"},
  }));
  CHECK_THROWS_WITH(imported(bytes), mentions(complaint));
}

TEST_CASE_METHOD(Fixture, "a wide CSV has a series in each column with a unit") {
  CHECK(read("params,dtype,torch_ms,Triton (µs),speedup_triton,gb_s,notes\nn=1,fp16,0.5,250,2,9,fine\n") ==
        Names{"gemm/dtype=fp16 n=1/torch=500", "gemm/dtype=fp16 n=1/triton=250"});
  CHECK(read("N,M,a latency (ms)\n1,2,3\n") == Names{"gemm/m=2 n=1/a=3000"});
  CHECK(read("a_ns,size\n500,8\n", {.port = "mine", .pattern = "copy"}) == Names{"copy/8/mine=0.5"});
  CHECK(read("op,a_us\nsum,1\nmax,2\nGeomean,1.4\n") == Names{"gemm/sum/a=1", "gemm/max/a=2"});
  CHECK_THROWS_WITH(read("n,a_s,b_s\n1,2,3\n", {.port = "mine"}), mentions("has both 'a' and 'b'"));
}

TEST_CASE_METHOD(Fixture, "tritonbench's CSV has milliseconds, errors in cells and an average") {
  CHECK(read("(M, N);aten-latency;triton_mm-speedup;triton_mm-latency\n(8, 16);0.0125 (±2.5%);1.25;0.01\n"
             "(64, 16);0.5;CUDA OOM;CUDA OOM\naverage;0.25;1.25;0.01\n") ==
        Names{"gemm/(8, 16)/aten=12.5", "gemm/(8, 16)/triton_mm=10", "gemm/(64, 16)/aten=500",
              "gemm/(64, 16)/triton_mm=crashed"});
}

TEST_CASE_METHOD(Fixture, "Google Benchmark's units differ by row, and its aggregates are not points") {
  CHECK(read(R"({"context": {}, "benchmarks": [
    {"name": "BM_copy/8", "run_type": "iteration", "real_time": 1000, "cpu_time": 1, "time_unit": "ns"},
    {"name": "BM_copy/8", "run_type": "iteration", "real_time": 9000, "time_unit": "ns"},
    {"name": "BM_copy/8", "run_type": "iteration", "real_time": 2000, "time_unit": "ns"},
    {"name": "BM_copy/8_mean", "run_type": "aggregate", "real_time": 4000, "time_unit": "ns"},
    {"name": "BM_copy/8_cv", "run_type": "aggregate", "real_time": NaN, "time_unit": "ns"},
    {"name": "BM_copy_BigO", "run_type": "aggregate", "real_coefficient": 2},
    {"name": "BM_row_mean", "run_type": "iteration", "real_time": 1.5, "time_unit": "ms"},
    {"name": "BM_old/1", "real_time": 3, "time_unit": "us"},
    {"name": "BM_old/1_stddev", "real_time": 0.1, "time_unit": "us"},
    {"name": "BM_bad/1", "run_type": "iteration", "error_occurred": true, "real_time": 0}]})") ==
        Names{"BM_copy/8/benchmark=2", "BM_row_mean/default/benchmark=1500", "BM_old/1/benchmark=3",
              "BM_bad/1/benchmark=crashed"});
  CHECK(
      read(
          R"({"benchmarks": [{"name": "a/1_mean", "run_type": "aggregate", "real_time": 5, "time_unit": "us"},
                                {"name": "a/1_median", "run_type": "aggregate", "real_time": 4, "time_unit": "us"}]})") ==
      Names{"a/1/benchmark=4"});
}

TEST_CASE_METHOD(Fixture, "nvbench's times are strings in seconds, on the device that the state names") {
  const std::string file =
      R"({"devices": [{"id": 0, "name": "A"}, {"id": 1, "name": "B"}], "benchmarks": [{"name": "copy", "states": [
    {"name": "Device=1 N=8", "device": 1, "is_skipped": false, "summaries": [
      {"tag": "nv/cold/time/cpu/mean", "data": [{"name": "value", "value": "9e-06"}]},
      {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "2.5e-06"}]}]},
    {"name": "Device=0 N=8", "device": 0, "is_skipped": true, "summaries": null}]}]})";
  CHECK(read(file) == Names{"copy/Device=1 N=8/nvbench=2.5", "copy/Device=0 N=8/nvbench=unsupported"});
  CHECK(imported(file).results.at(0).conditions.device == "B");
}

TEST_CASE_METHOD(Fixture, "a time with a grade that is not known to be valid is left out, with a warning") {
  const std::string file =
      R"({"rows": [{"dir": "a", "shape_hash": "b", "triton_us": 3, "triton_status": "GOOD."}]})";
  CHECK(read(file) == Names{"a/b/triton=crashed"});
  CHECK_THAT(imported(file).warnings.at(0), mentions("unknown grade 'GOOD.'"));
}

TEST_CASE_METHOD(Fixture, "our own JSON still reads after another tool has rewritten it") {
  CHECK(
      read(
          R"({"results": [{"pattern": " a ", "point": "x", "port": "p", "status": "ok", "kernel_us": "2.5", "sms": 132.0}]})") ==
      Names{"a/x/p=2.5"});
}

TEST_CASE_METHOD(Fixture, "a better-benchmark sweep has points among its failures too") {
  const std::string file = R"({
    "sum_1": {"points": {"res_net_ab12": {"oracle_us": 4, "compile_us": 8, "ratio": 2.001, "status": "GOOD"}}},
    "__failures__": {"sum_2": {"points": {"vit_cd34": {"oracle_us": 9, "status": "BAD_ORACLE"},
                                          "vit_ef56": {"oracle_us": 1, "status": "NUMERICS_WORSE_THAN_COMPILED"}}},
                     "sum_3": {"failed_shapes": ["vit_0a0a"]}}})";
  CHECK(read(file) == Names{"sum_1/ab12/oracle=4", "sum_2/cd34/oracle=9", "sum_2/ef56/oracle=imprecise"});
  const Import import = imported(file);
  CHECK(import.results.at(0).given.baseline_us == 8);
  CHECK_THAT(import.warnings.at(0), mentions("1 shape never ran"));
}

TEST_CASE_METHOD(Fixture, "a file that ends within a row is refused, since its last number may be cut") {
  const std::string start = "pattern,point,port,status,kernel_us,reason\na,x,p,ok,126.6,\n";
  CHECK_THROWS_WITH(imported(start + "b,x,p,ok,12"), mentions("cut short"));
  CHECK(read(start + "b,x,p,ok,12\n").back() == "b/x/p=12");
  CHECK(read(start + "b,x,p,ok,12,").back() == "b/x/p=12");
}

TEST_CASE_METHOD(Fixture, "joining runs is warned of") {
  const std::string start = "run," + kHeader + "old,a,x,p,ok,1\n";
  CHECK(imported(start + "old,a,x,q,ok,2\n").warnings.empty());
  CHECK_THAT(imported(start + "new,a,x,q,ok,2\n").warnings.at(0), mentions("its runs become one"));
}

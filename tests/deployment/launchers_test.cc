// `serve` in the environments that launchers of parallel jobs make, in a build with MPI or without.
#include <gtest/gtest.h>

#include <csignal>

#include "tests/cli/expect.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class Launchers : public ::testing::Test {
 protected:
  // A server that should have been refused is stopped by `timeout`.
  Command serve_with(const Command& variables) const {
    return Command{"/usr/bin/env"} + variables +
           Command{"timeout", "20",       program_path("blindfetch-server"),
                   "serve",   input_,     "--scheme",
                   "lwe",     "--listen", "127.0.0.1:0"};
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(10));
};

TEST_F(Launchers, OneOfSeveralRanksThatCannotFindTheRestIsRefused) {
  for (const Command& variables : std::vector<Command>{{"PMI_SIZE=2", "PMI_RANK=0"},
                                                       {"PMI_ID=1"},
                                                       {"MPI_LOCALNRANKS=2", "PMI_ID=0"},
                                                       {"MV2_COMM_WORLD_SIZE=2"},
                                                       {"MPIRUN_NPROCS=2"},
                                                       {"SLURM_STEP_NUM_TASKS=3"}}) {
    const Finished finished = run(serve_with(variables));
    EXPECT_EQ(finished.code, 2) << variables[0];
    EXPECT_THAT(finished.err,
                ::testing::HasSubstr(variables[0] + " says that this process is one"));
    EXPECT_EQ(finished.out, "");
  }
}

TEST_F(Launchers, ABatchScriptOrASingleTaskServesAlone) {
  for (const Command& variables : std::vector<Command>{
           {"SLURM_JOB_ID=7", "SLURM_NTASKS=8", "SLURM_NPROCS=8", "SLURM_PROCID=0"},
           {"SLURM_NTASKS=8", "SLURM_STEP_NUM_TASKS=1", "PMIX_RANK=0"},
           {"PMI_SIZE=1", "PMI_RANK=0"},
           {"OMPI_COMM_WORLD_SIZE=1", "SLURM_STEP_NUM_TASKS=4"}}) {
    Process server(serve_with(variables));
    const Finished got = run({"blindfetch", "get", "key7", "--server", server.address()});
    EXPECT_THAT(got.out, ::testing::HasSubstr("value7")) << variables[0] << ": " << got.err;
    server.signal(SIGTERM);
    server.wait();
  }
}

}  // namespace
}  // namespace blindfetch::testing

// Ranks that learn of each other by PMIx alone, as under `srun --mpi=pmix`.
#include <gtest/gtest.h>

#include <csignal>

#include "tests/cli/expect.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

// mpirun is a launcher of that kind once its own variables are taken away.
Command launch(size_t ranks, const Command& arguments) {
  return Command{"/usr/bin/env", "mpirun", "--allow-run-as-root", "--oversubscribe"} +
         Command{"--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "lo"} +
         Command{"--mca", "oob_tcp_if_include", "lo", "-n", concat(ranks)} +
         Command{"env", "--unset=OMPI_COMM_WORLD_SIZE", "--unset=OMPI_COMM_WORLD_RANK"} +
         Command{program_path("blindfetch-server"), "serve", "--listen", "127.0.0.1:0"} + arguments;
}

TEST(Pmix, TwoRanksAreOneServerAndOneServesAlone) {
  const Folder folder;
  const std::string input = folder.write("t.csv", numbered_csv(10));
  for (const size_t ranks : {1U, 2U}) {
    Process job(launch(ranks, {input, "--scheme", "lwe"}));
    const Finished got = run({"blindfetch", "get", "key7", "--server", job.address()});
    EXPECT_THAT(got.out, ::testing::HasSubstr("value7")) << got.err;
    EXPECT_EQ(job.log().find("computing on 2 x") != std::string::npos, ranks == 2) << job.log();
    job.signal(SIGTERM);
    job.wait();
  }
}

}  // namespace
}  // namespace blindfetch::testing

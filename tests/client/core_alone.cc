// A program with the client's whole core and no driver. The `layering` test reads its symbols, to
// see that the core links no I/O.
#include "client/core/password.h"
#include "client/core/proofs.h"
#include "client/core/survey.h"

int main() {
  using namespace blindfetch;
  // The linker keeps whatever these need.
  [[maybe_unused]] const volatile auto lookup = &make_lookup;
  [[maybe_unused]] const volatile auto proofs = &fetch_proofs;
  [[maybe_unused]] const volatile auto password = &hash_password;
  [[maybe_unused]] const volatile auto version = &fetch_public_version;
  [[maybe_unused]] const volatile auto survey = &survey_servers;
}

// A private look-up of some keys, from the server's description to checked answers.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "client/core/driver.h"
#include "client/core/options.h"
#include "layouts/layout.h"
#include "rpc/framing.h"

namespace blindfetch {

// A server that a look-up stopped using, and why.
struct LeftOut {
  std::string server;
  std::string reason;
};

// How a look-up went: its scheme, its traffic, and the servers that failed it.
struct LookupStats {
  std::string scheme;
  Traffic traffic;
  std::vector<std::string> liars;  // parties whose replies were wrong, or broke the protocol
  std::vector<LeftOut> left_out;   // parties that were not used to the end
  // Why the last keys have no answer, where the servers failed after some had one.
  std::optional<Error> unfinished;
};

// Takes one key's answer, whose bytes can be read only during the call.
using AnswerSink =
    std::function<void(const v1::Manifest& manifest, const std::string& key, const Answer& answer)>;

// A look-up as a state machine. A caller with an event loop of its own carries the calls of `task`
// until it finishes, closes its connections, and calls `decode`. Others can use `look_up`.
class Lookup {
 public:
  virtual ~Lookup() = default;

  // Returns the part that needs the servers: agreeing on a version, choosing a scheme, and fetching
  // the keys in batches. Nothing in it depends on what the replies hold.
  virtual Task& task() = 0;

  // Gives `sink` an answer for each key, in order and from one version of the database, unless the
  // result says that it is unfinished. Every slot is checked before the first answer. Throws
  // kVerification for damage or a version that is too old, and kInput if every key is unfit.
  //
  // Every stream must have closed by now. So must the connections, unless they are kept whatever
  // this gives, or the time until they close would show a server how long the answers are.
  virtual LookupStats decode(const AnswerSink& sink) = 0;
};

// Starts a look-up with the driver's servers, and takes only their names and the time from it. All
// three arguments must outlive the result. Throws kInput for a threshold that they cannot give.
std::unique_ptr<Lookup> make_lookup(const Driver& driver, const LookupOptions& options,
                                    std::span<const std::string> keys);

// Makes a look-up, runs it on the driver, disconnects, and decodes.
LookupStats look_up(Driver& driver, const LookupOptions& options, std::span<const std::string> keys,
                    const AnswerSink& sink);

}  // namespace blindfetch

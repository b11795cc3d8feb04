// The servers of one look-up, asked side by side, and which of them can still be used.
#pragma once

#include <optional>

#include "base/error.h"
#include "client/core/connection.h"

namespace blindfetch {

class Parties {
 public:
  using Indices = std::vector<size_t>;

  // `advice` ends the error for too few parties, unless the fault is in the command.
  Parties(Connections servers, std::chrono::milliseconds wait, std::string advice = "")
      : servers_(std::move(servers)),
        wait_(wait),
        advice_(std::move(advice)),
        faults_(servers_.size()) {}

  size_t size() const { return servers_.size(); }
  Connection& operator[](size_t party) const { return *servers_[party]; }

  Indices present() const;
  // Why a party is left out, if it is.
  const std::optional<Error>& fault(size_t party) const { return faults_[party]; }
  void leave_out(size_t party, const Error& fault) { faults_[party] = fault; }
  void readmit(size_t party);
  void readmit_all();

  // Runs `work` for each party that is present, and leaves out those for which it fails. Once those
  // that are done are `enough`, the rest have `wait`, or as long again if that is more.
  void ask(const std::function<void(size_t party)>& work,
           const std::function<bool(const Indices& done)>& enough);

  // Fails with the faults of all that are left out, unless this many are present. The error
  // has a remedy if enough of those faults have.
  void require(size_t needed) const;

 private:
  Connections servers_;
  std::chrono::milliseconds wait_;
  std::string advice_;
  std::vector<std::optional<Error>> faults_;
};

}  // namespace blindfetch

#include "client/core/parties.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <set>

#include "base/text.h"

namespace blindfetch {

Parties::Indices Parties::present() const {
  Indices all;
  for (size_t party = 0; party < size(); ++party) {
    if (!faults_[party]) all.push_back(party);
  }
  return all;
}

void Parties::readmit(size_t party) {
  const std::optional<Error> fault = std::exchange(faults_[party], std::nullopt);
  if (!fault) return;
  // A server that is stopping goes on with a connection that it has, and takes no new one.
  const bool was_refused = fault->remedy() == Remedy::kWait || fault->remedy() == Remedy::kAskLess;
  if (!was_refused && (size() > 1 || fault->remedy() == Remedy::kReconnect)) {
    servers_[party]->close();
  }
}

void Parties::readmit_all() {
  for (size_t party = 0; party < size(); ++party) readmit(party);
}

void Parties::ask(const std::function<void(size_t party)>& work,
                  const std::function<bool(const Indices& done)>& enough) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const Indices asked = present();
  std::mutex mutex;
  std::condition_variable changed;
  std::set<size_t> running(asked.begin(), asked.end());
  Indices done;
  const auto run = [&](size_t party) {
    std::exception_ptr failure;
    try {
      work(party);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    running.erase(party);
    if (!failure) done.push_back(party);
    changed.notify_one();
    if (failure) std::rethrow_exception(failure);
  };
  std::vector<std::future<void>> results;
  results.reserve(asked.size());
  for (const size_t party : asked) {
    results.push_back(
        std::async(size() == 1 ? std::launch::deferred : std::launch::async, run, party));
  }

  std::set<size_t> late;
  Clock::duration grace{};
  if (size() > 1) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return running.empty() || enough(done); });
    grace = std::max<Clock::duration>(wait_, Clock::now() - start);
    changed.wait_for(lock, grace, [&] { return running.empty(); });
    late = running;
  }
  for (const size_t party : late) servers_[party]->interrupt();
  for (size_t i = 0; i < asked.size(); ++i) {
    try {
      results[i].get();
    } catch (const Error& error) {
      leave_out(asked[i], error);
    }
  }
  for (const size_t party : late) {
    const auto tenths = std::chrono::round<std::chrono::duration<int64_t, std::deci>>(grace);
    leave_out(party, {ErrorKind::kUnavailable,
                      concat("it was more than ", static_cast<double>(tenths.count()) / 10,
                             " s behind the others; --wait allows longer")});
  }
}

void Parties::require(size_t needed) const {
  const size_t count = present().size();
  if (count >= needed) return;
  std::set<ErrorKind> kinds;
  std::vector<std::string> reasons;
  size_t within_reach = count;
  Remedy remedy = Remedy::kNone;
  for (size_t party = 0; party < size(); ++party) {
    const std::optional<Error>& fault = faults_[party];
    if (!fault) continue;
    if (size() == 1) throw Error(*fault);
    kinds.insert(fault->kind());
    within_reach += fault->remedy() == Remedy::kNone ? 0 : 1;
    remedy = std::max(remedy, fault->remedy());
    reasons.push_back(concat('[', servers_[party]->name(), ": ", fault->what(), ']'));
  }
  ErrorKind kind = kinds.size() == 1 ? *kinds.begin() : ErrorKind::kUnavailable;
  if (kinds.contains(ErrorKind::kVerification)) kind = ErrorKind::kVerification;
  throw Error(kind,
              concat("only ", count, " of ", size(), " parties can be used, and it takes ", needed,
                     ": ", join(reasons, " "), kind == ErrorKind::kInput ? "" : advice_),
              within_reach >= needed ? remedy : Remedy::kNone);
}

}  // namespace blindfetch

#include "iceberg/catalog/hive/table_lock.h"

#include <algorithm>
#include <charconv>
#include <thread>

#include "base/parallel.h"
#include "io/identity.h"

namespace mwhist::iceberg::hive {
namespace {

using metastore::ListedLock;
using metastore::LockState;
using Client = metastore::MetastoreClient;
using std::chrono::milliseconds;

// Ours go on with the seconds after which the lock counts as abandoned, and a UUID.
constexpr std::string_view kAgentPrefix = "Iceberg-mwhist-";
constexpr std::chrono::minutes kPatience{3};
constexpr milliseconds kFirstPause{50};
constexpr milliseconds kLongestPause{2000};

Timestamp LastHeartbeat(const ListedLock& lock) {
  return Timestamp(milliseconds(lock.last_heartbeat_ms));
}

// A metastore removes such locks itself only if it runs Hive's transaction housekeeper.
bool IsAbandoned(const ListedLock& lock, Timestamp now) {
  if (!lock.agent.starts_with(kAgentPrefix)) return false;
  int limit = 0;
  std::from_chars(lock.agent.data() + kAgentPrefix.size(), lock.agent.data() + lock.agent.size(),
                  limit);
  return limit > 0 && LastHeartbeat(lock) + std::chrono::seconds(limit) < now;
}

}  // namespace

TableLock::TableLock(Connection& connection, TableName name, milliseconds abandoned_after)
    : connection_(connection),
      name_(std::move(name)),
      abandoned_after_(abandoned_after),
      agent_(fmt::format("{}{}-{}", kAgentPrefix,
                         std::chrono::ceil<std::chrono::seconds>(abandoned_after).count(),
                         Runtime().NewUuid())) {
  try {
    Request();
    Await();
  } catch (...) {
    Release();
    throw;
  }
}

void TableLock::Request() {
  metastore::LockRequest request;
  metastore::LockTarget& target = request.targets.emplace_back();
  target.kind = metastore::LockKind::EXCLUSIVE;
  target.level = metastore::LockLevel::TABLE;
  target.operation = metastore::LockOperation::NO_TRANSACTION;
  target.database = name_.database;
  target.table = name_.name;
  request.user = io::HadoopUser();
  request.host = io::HostName();
  request.agent = agent_;

  bool sent = false;
  io::Retrying([&] {
    // Only the reply may have been lost, and a second lock would wait for the first for ever.
    for (const ListedLock& lock : sent ? ListLocks() : std::vector<ListedLock>()) {
      if (lock.agent != agent_) continue;
      id_.emplace().id = lock.id;
      return;
    }
    connection_.Once([&](Client& client) {
      metastore::LockReply reply;
      sent = true;
      client.lock(reply, request);
      id_.emplace().id = reply.id;
      state_ = reply.state;
    });
  });
}

std::string TableLock::RemoveAbandonedLocks() {
  const std::vector<ListedLock> locks = ListLocks();
  const auto ours = std::ranges::find(locks, id_.value().id, &ListedLock::id);
  // Heartbeats are timed by the metastore's clock, and asking after our lock has just been one.
  const Timestamp now = ours != locks.end() ? LastHeartbeat(*ours) : Timestamp();
  std::string holder = "nobody by now";
  for (const ListedLock& lock : locks) {
    if (lock.id == id_.value().id) continue;
    if (lock.agent == agent_ || IsAbandoned(lock, now)) {
      Unlock(lock.id);
    } else if (lock.state == LockState::ACQUIRED) {
      holder = fmt::format("lock {} of {} on {}, last heard of at {}", lock.id, lock.user,
                           lock.host, FormatTimestamp(LastHeartbeat(lock)));
    }
  }
  return holder;
}

void TableLock::Await() {
  const auto deadline = std::chrono::steady_clock::now() +
                        std::max<milliseconds>(kPatience, abandoned_after_ * 9 / 8);
  for (milliseconds pause = kFirstPause; state_ == LockState::WAITING;
       pause = std::min(pause * 3 / 2, kLongestPause)) {
    const std::string holder = RemoveAbandonedLocks();
    if (std::chrono::steady_clock::now() > deadline) {
      throw NotYet(
          "the metastore has {} locked ({}); try again, or remove that lock if its holder is dead",
          name_.ToString(), holder);
    }
    ThrowIfStopRequested();
    std::this_thread::sleep_for(pause);
    connection_.Retrying([&](Client& client) {
      try {
        metastore::LockReply reply;
        client.check_lock(reply, id_.value());
        state_ = reply.state;
      } catch (const metastore::Absent&) {
        state_ = LockState::NOT_ACQUIRED;
      }
    });
  }
  if (state_ != LockState::ACQUIRED) {
    throw NotYet("the metastore did not grant its lock on {}; try again", name_.ToString());
  }
}

std::vector<ListedLock> TableLock::ListLocks() {
  metastore::LocksRequest request;
  request.database = name_.database;
  request.table = name_.name;
  metastore::LocksReply reply;
  connection_.Retrying([&](Client& client) { client.show_locks(reply, request); });
  return std::move(reply.locks);
}

bool TableLock::IsHeld() {
  try {
    connection_.Retrying([&](Client& client) { client.heartbeat(id_.value()); });
    return true;
  } catch (const Connection::Refused&) {
    return false;
  }
}

void TableLock::Unlock(std::int64_t id) {
  metastore::LockId request;
  request.id = id;
  try {
    connection_.Retrying([&](Client& client) { client.unlock(request); });
  } catch (const Connection::Refused&) {  // NOLINT(bugprone-empty-catch): it is gone already.
  }
}

void TableLock::Release() noexcept {
  try {
    if (id_) return Unlock(id_->id);
    // A request that failed may have been stored all the same.
    for (const ListedLock& lock : ListLocks()) {
      if (lock.agent == agent_) Unlock(lock.id);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it counts as abandoned later.
  }
}

}  // namespace mwhist::iceberg::hive

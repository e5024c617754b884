#pragma once

// Streams that are read as they are written.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "sources/events/parsed_record.h"

namespace mwhist::sources {

// A topic's name, and the number of one of its partitions.
using TopicPartition = std::pair<std::string, int>;

// Topics are named `<data centre>.<stream>`. Nothing for one of another stream.
std::optional<model::Stream> StreamOfTopic(std::string_view topic);

// EventStreams passes over messages that it cannot parse, but hardly more than this in a row.
inline constexpr std::int64_t kMostUnparsable = 5;

struct LiveMessage {
  std::optional<TopicPartition> from;
  std::optional<Timestamp> logged;  // The broker's time.
  std::string_view record;
  const ParsedRecord& parsed;
};

// A message's time, compared with the latest that its partition gave before.
enum class Novelty : std::uint8_t { kEarlier, kSame, kLater };

// Takes a feed's messages, and knows where to resume. Called from one thread.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  virtual bool WantsMore() = 0;
  virtual Timestamp Now() = 0;
  // The partitions that have given a message, on this connection or any before.
  virtual std::set<TopicPartition> Heard() = 0;
  // Early enough to miss nothing.
  virtual Timestamp ResumeTime(const TopicPartition& partition) = 0;

  // A connection is about to deliver these partitions.
  virtual void Connected(const std::set<TopicPartition>& partitions) = 0;
  // The partition has dropped none of the messages that it ever had, or none since its resume time.
  virtual void SetWhole(const TopicPartition& partition) = 0;
  // Messages before the partition's next one are lost.
  virtual void Skipped(const TopicPartition& partition) = 0;
  // May block while the messages before it are published.
  virtual Novelty Take(const LiveMessage& message) = 0;
  // The partition is known to have no backlog, until its next message.
  virtual void SetIdle(const TopicPartition& partition) = 0;
  // The feed has nothing more to give for now.
  virtual void Drained() = 0;
};

// A live source of events. It parses each message once. A new one implements this.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual std::set<model::Stream> streams() const = 0;
  // Reads one connection to its end. Throws io::Transient if another may do better, and any
  // other Error if not.
  virtual void Read(Subscriber& subscriber) = 0;
};

struct EventStreamsOptions {
  std::string url = "https://stream.wikimedia.org";
  std::string user_agent;
  // A connection that is silent so long is replaced.
  std::chrono::milliseconds stall_timeout = std::chrono::seconds(10);
};

std::unique_ptr<Feed> OpenEventStreams(EventStreamsOptions options);

// `settings` are librdkafka's. Throws a usage error, which shows no value, for one it refuses.
std::unique_ptr<Feed> OpenKafka(const std::string& brokers,
                                const std::map<std::string, std::string>& settings);

}  // namespace mwhist::sources

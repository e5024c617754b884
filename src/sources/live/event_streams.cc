// A client of Wikimedia's EventStreams, which serves Kafka's topics as server-sent events.

#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "io/http.h"
#include "sources/events/event_parser.h"
#include "sources/events/sse.h"
#include "sources/limits.h"
#include "sources/live/feed.h"
#include "sources/live/topics.h"

namespace mwhist::sources {
namespace {

using std::chrono::milliseconds;
using SteadyClock = std::chrono::steady_clock;

// The service reads all topics at once, so one with a backlog is not passed over for this long.
constexpr std::chrono::seconds kPassedOver{10};
constexpr std::chrono::seconds kLull{2};
constexpr std::size_t kShownBytes = 200;
constexpr std::size_t kJumpsRemembered = 1000;

// Where a partition's offsets have jumped: the last before each jump, and the first after it.
using Jumps = std::map<TopicPartition, std::map<std::int64_t, std::int64_t>>;

std::int64_t EpochMillis(Timestamp time) { return ToMicros(time) / 1000; }

// One connection. The service never says that a topic is read to its end, so that is inferred.
class StreamConnection {
 public:
  StreamConnection(Subscriber& subscriber, std::set<TopicPartition> partitions,
                   milliseconds stall_timeout, Jumps& jumps)
      : subscriber_(subscriber),
        jumps_(jumps),
        partitions_(std::move(partitions)),
        stall_timeout_(stall_timeout) {}

  bool Receive(bool is_open, std::string_view piece) {
    listened_ += SteadyClock::now() - waiting_since_;
    if (is_open && !std::exchange(opened_, true)) Open();
    pending_ += piece;
    if (!piece.empty()) last_byte_ = listened_;
    if (piece.contains('\n')) ReadFrames();
    if (pending_.size() > kMaxRecordBytes) throw io::Transient("a frame is larger than 16 MB");
    MarkIdle();
    waiting_since_ = SteadyClock::now();
    return !stalled() && subscriber_.WantsMore();
  }

  bool opened() const { return opened_; }
  bool stalled() const { return listened_ - last_byte_ > stall_timeout_; }
  bool had_messages() const { return had_messages_; }
  bool advanced() const { return last_advance_.has_value(); }

 private:
  struct Topic {
    SteadyClock::duration last_message{};
    // It has repeated all that it gave before, and added nothing.
    bool is_level = false;
    bool has_advanced = false;
    bool is_idle = false;
    std::optional<std::int64_t> offset;  // Of its last message on this connection.
  };

  void Open() {
    const std::set<TopicPartition> heard = subscriber_.Heard();
    for (const TopicPartition& partition : partitions_) {
      topics_[partition] = {.last_message = listened_, .is_level = !heard.contains(partition)};
    }
    subscriber_.Connected(partitions_);
  }

  // What follows the last blank line waits, and is dropped if the connection ends first.
  void ReadFrames() {
    std::string_view rest = pending_;
    while (const std::optional<SseFrame> frame = ReadSseFrame(rest, /*at_end=*/false, joined_)) {
      if (frame->size == 0) {
        throw io::Transient(
            fmt::format("the answer is not an event stream: {:?}", rest.substr(0, kShownBytes)));
      }
      if (frame->type == "error") {
        throw io::Transient(
            fmt::format("the service reports an error: {}", frame->data.substr(0, kShownBytes)));
      }
      if (!frame->data.empty() && !frame->is_cut) Deliver(*frame);
      rest.remove_prefix(frame->size);
    }
    pending_.erase(0, pending_.size() - rest.size());
  }

  void Deliver(const SseFrame& frame) {
    LiveMessage message{.record = frame.data,
                        .parsed = events_.Parse(frame.data, subscriber_.Now())};
    if (const auto& [topic, number, offset] = message.parsed.place; StreamOfTopic(topic)) {
      message.from.emplace(topic, static_cast<int>(number));
      message.logged = LoggedTime(frame.id, *message.from);
      if (offset >= 0 && offset < std::numeric_limits<std::int64_t>::max())
        CheckOffset(*message.from, offset);
    }
    const Novelty novelty = subscriber_.Take(message);
    had_messages_ = true;
    if (!message.from) return;
    Topic& topic = topics_[*message.from];
    topic.last_message = listened_;
    topic.has_advanced = topic.has_advanced || novelty == Novelty::kLater;
    topic.is_level = !topic.has_advanced && (topic.is_level || novelty == Novelty::kSame);
    if (novelty == Novelty::kLater) last_advance_ = listened_;
    topic.is_idle = false;
  }

  // When Kafka drops what the service is reading, that moves on to the newest message without a
  // word. A new connection may still find the rest; a jump that it repeats is in the topic itself.
  void CheckOffset(const TopicPartition& partition, std::int64_t offset) {
    const std::optional<std::int64_t> last = std::exchange(topics_[partition].offset, offset);
    if (offset == 0 && !subscriber_.Heard().contains(partition)) subscriber_.SetWhole(partition);
    if (!last || offset <= *last + 1) return;
    auto& jumps = jumps_[partition];
    const auto [jump, is_new] = jumps.emplace(*last, offset);
    if (is_new) {
      if (jumps.size() > kJumpsRemembered && jump != jumps.begin()) jumps.erase(jumps.begin());
      throw io::Transient(fmt::format("the service skipped {} from offset {} to {}",
                                      partition.first, *last, offset));
    }
    if (jump->second != offset || offset - *last - 1 > kMostUnparsable) {
      subscriber_.Skipped(partition);
    }
  }

  // A frame's id has, for each topic, the last message's time plus a millisecond.
  std::optional<Timestamp> LoggedTime(std::string_view id, const TopicPartition& partition) {
    simdjson::dom::array entries;
    if (id.empty() || ids_.parse(id.data(), id.size()).get(entries) != simdjson::SUCCESS) {
      return std::nullopt;
    }
    for (const simdjson::dom::element entry : entries) {
      std::string_view topic;
      std::int64_t number = 0;
      std::int64_t millis = 0;
      if (entry["topic"].get(topic) == simdjson::SUCCESS && topic == partition.first &&
          entry["partition"].get(number) == simdjson::SUCCESS && number == partition.second &&
          entry["timestamp"].get(millis) == simdjson::SUCCESS && millis > 0 &&
          millis < EpochMillis(Timestamp::max())) {
        return Timestamp(milliseconds(millis - 1));
      }
    }
    return std::nullopt;
  }

  // Mere silence makes no busy topic idle, as the connection may have stalled within its backlog.
  void MarkIdle() {
    const bool in_lull =
        had_messages_ && listened_ - last_byte_ >= std::min<milliseconds>(kLull, stall_timeout_);
    for (auto& [partition, topic] : topics_) {
      const bool passed_over = last_advance_ && *last_advance_ - topic.last_message >= kPassedOver;
      if (topic.is_idle || !(passed_over || (in_lull && topic.is_level))) continue;
      topic.is_idle = true;
      subscriber_.SetIdle(partition);
    }
  }

  Subscriber& subscriber_;
  Jumps& jumps_;
  std::set<TopicPartition> partitions_;
  milliseconds stall_timeout_;
  std::map<TopicPartition, Topic> topics_;
  std::string pending_;
  std::string joined_;
  EventParser events_;
  simdjson::dom::parser ids_;
  bool opened_ = false;
  bool had_messages_ = false;
  // These times leave out what the subscriber spent blocking.
  SteadyClock::time_point waiting_since_ = SteadyClock::now();
  SteadyClock::duration listened_{};
  SteadyClock::duration last_byte_{};
  std::optional<SteadyClock::duration> last_advance_;
};

class EventStreams : public Feed {
 public:
  explicit EventStreams(EventStreamsOptions options)
      : options_(std::move(options)), patience_(options_.stall_timeout) {
    while (options_.url.ends_with('/')) options_.url.pop_back();
    if (options_.url.contains("/v2/stream")) {
      throw UsageError("--url is the service's root, such as {}", EventStreamsOptions().url);
    }
  }

  std::set<model::Stream> streams() const override {
    return {std::from_range, kPublicStreams | std::views::values};
  }

  void Read(Subscriber& subscriber) override {
    const std::set<TopicPartition> partitions = Partitions(subscriber);
    StreamConnection connection(subscriber, partitions, patience_, jumps_);
    io::HttpRequest request = RequestFor(subscriber, partitions);
    request.receive = [&](long status, std::string_view piece) {
      return connection.Receive(status == 200, piece);
    };
    io::HttpResponse response;
    try {
      response = io::Send(request);
    } catch (const io::CutShort&) {
      // The service ends every connection so.
      if (!connection.had_messages()) throw;
      return;
    }
    if (!subscriber.WantsMore()) return;
    if (response.status != 0) io::RequireOk(response, options_.url);
    if (!connection.stalled()) return;
    // Finding a time in a large topic can be slow.
    patience_ = connection.had_messages()
                    ? options_.stall_timeout
                    : std::min<milliseconds>(patience_ * 2, std::chrono::seconds(100));
    if (!connection.opened()) throw io::Transient(options_.url + " does not answer");
    // A connection that never got going proves nothing, the first time.
    const bool was_mute = std::exchange(was_mute_, !connection.had_messages());
    if (!connection.advanced() && (connection.had_messages() || was_mute)) subscriber.Drained();
  }

 private:
  std::set<TopicPartition> Partitions(Subscriber& subscriber) const {
    std::set<TopicPartition> partitions = subscriber.Heard();
    std::erase_if(partitions, [](const TopicPartition& partition) {
      return StreamOfTopic(partition.first) == model::Stream::kUserChange;
    });
    for (const std::string_view centre : kDataCentres) {
      for (const auto& [name, stream] : kPublicStreams) {
        partitions.emplace(fmt::format("{}.{}", centre, name), 0);
      }
    }
    return partitions;
  }

  // The server's own id is never sent back: it skips messages that share a time, and all that a
  // quiet topic gets while we are away.
  io::HttpRequest RequestFor(Subscriber& subscriber,
                             const std::set<TopicPartition>& partitions) const {
    std::vector<std::string> entries;
    Timestamp since = Timestamp::max();
    for (const TopicPartition& partition : partitions) {
      const Timestamp time = subscriber.ResumeTime(partition);
      since = std::min(since, time);
      entries.push_back(fmt::format(R"({{"topic":{:?},"partition":{},"timestamp":{}}})",
                                    partition.first, partition.second, EpochMillis(time)));
    }
    // The service takes a `since` of digits for the start of all that it has.
    io::HttpRequest request{
        .url = fmt::format("{}/v2/stream/{}?since={}", options_.url,
                           fmt::join(kPublicStreams | std::views::keys, ","),
                           FormatTimestamp(std::chrono::floor<std::chrono::seconds>(since))),
        .headers = {"Accept: text/event-stream", "User-Agent: " + options_.user_agent},
        .follows_redirects = true};
    if (!subscriber.Heard().empty()) {
      request.headers.push_back(fmt::format("Last-Event-ID: [{}]", fmt::join(entries, ",")));
    }
    return request;
  }

  EventStreamsOptions options_;
  milliseconds patience_;
  bool was_mute_ = false;
  Jumps jumps_;
};

}  // namespace

std::unique_ptr<Feed> OpenEventStreams(EventStreamsOptions options) {
  return std::make_unique<EventStreams>(std::move(options));
}

}  // namespace mwhist::sources

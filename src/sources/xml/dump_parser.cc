#include "sources/xml/dump_parser.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "model/site.h"
#include "sources/baseline/projection.h"
#include "sources/limits.h"
#include "sources/xml/elements.h"
#include "sources/xml/log_parameters.h"
#include "sources/xml/revision_text.h"
#include "sources/xml/trimmed.h"
#include "sources/xml/xml_parser.h"

namespace mwhist::sources::xml {
namespace {

using enum Element;

// Of the other logs, which may be private ones, an entry keeps only its id, its time and its type.
constexpr auto kUsedLogs = std::to_array<std::string_view>(
    {"patrol", "create", "newusers", "delete", "move", "upload", "block", "protect", "import",
     "merge", "renameuser", "rights", "tag"});

template <typename T>
T NumberIn(std::string_view text, std::string_view what) {
  if (const std::optional<T> number = ParseNumber<T>(Trimmed(text))) return *number;
  throw BadInput("{} is {}, not a number; mend it, or fetch the file again", what, Excerpt(text));
}

// 0 for none.
std::int64_t IdOf(std::string_view text, std::string_view what) {
  return text.empty() ? 0 : std::max<std::int64_t>(NumberIn<std::int64_t>(text, what), 0);
}

void RequireChild(bool is_there, std::string_view parent, std::string_view child) {
  if (is_there) return;
  throw BadInput("this <{}> has no <{}>; mend it, or export the wiki again", parent, child);
}

std::string HostOf(std::string_view url) {
  if (const std::size_t at = url.find("//"); at != std::string_view::npos)
    url.remove_prefix(at + 2);
  if (url.starts_with("www.")) url.remove_prefix(4);
  return LowerCase(url.substr(0, url.find_first_of(":/")));
}

class DumpHandler final : public ElementHandler {
 public:
  explicit DumpHandler(DumpSink& sink) : sink_(sink) {}

  bool Start(std::string_view name, Attributes attributes) override {
    if (open_.empty() && name != "mediawiki") {
      throw BadInput("the XML starts with <{}>, where a dump has <mediawiki>; check the file",
                     name.substr(0, 60));
    }
    if (!open_.empty() && (HasValue(open_.back()) || open_.back() == kText)) {
      throw BadInput("<{}> stands inside a value, as where a dump was cut and resumed; mend it",
                     name.substr(0, 60));
    }
    const Element element = open_.empty() ? kRoot : ChildOf(open_.back(), name);
    if (element == kOther && (name == "page" || name == "revision" || name == "logitem")) {
      throw BadInput("<{}> is out of place, as where a dump was cut and resumed; mend it", name);
    }
    open_.push_back(element);
    if (element == kText) return text_.StartSlot(attributes);
    Enter(element, attributes);
    value_.clear();
    return HasValue(element);
  }

  void Text(std::string_view piece) override {
    if (open_.back() == kText) return text_.Add(piece);
    if (value_.size() + piece.size() > kMaxXmlValueBytes) {
      throw BadInput("a value is longer than {} MiB, the limit; check the file",
                     kMaxXmlValueBytes >> 20);
    }
    value_ += piece;
  }

  void End() override {
    const Element element = open_.back();
    open_.pop_back();
    HasValue(element) ? Take(element, Trimmed(value_)) : Leave(element);
  }

 private:
  struct Page {
    std::string title;
    std::optional<std::int32_t> namespace_id;
    std::int64_t id = 0;
    bool is_redirect = false;
    bool is_split = false;
  };
  // What a revision and a log entry both have.
  struct Item {
    std::int64_t id = 0;
    std::optional<Timestamp> time;
    model::Actor actor;
    model::Hidden hidden;
  };
  struct Entry {
    std::string type;
    std::string action;
    std::string title;
    std::string parameters;
    bool is_hidden = false;
  };

  void Enter(Element element, Attributes attributes) {
    switch (element) {
      case kRoot:
        site_ = {};
        break;
      case kNamespace:
        namespace_id_ = NumberIn<std::int32_t>(attributes.Find("key").value_or(""), "its key");
        break;
      case kPage:
        page_ = {};
        break;
      case kRedirect:
        page_.is_redirect = true;
        break;
      case kMinor:
        revision_.is_minor = true;
        break;
      case kContributor:
        item_.hidden.user = attributes.Find("deleted").has_value();
        break;
      case kComment:
        item_.hidden.comment = attributes.Find("deleted").has_value();
        break;
      case kLogTitle:
      case kLogParameters:
        entry_.is_hidden |= attributes.Find("deleted").has_value();
        break;
      default:
        break;
    }
  }

  void Take(Element element, std::string_view value) {
    switch (element) {
      case kSiteName:
        site_.name = value;
        break;
      case kDatabase:
        site_.database = value;
        break;
      case kBase:
        site_.host = HostOf(value);
        site_.page_url = model::PageUrlPattern(value);
        break;
      case kNamespace:
        site_.namespaces[namespace_id_] = value;
        break;
      case kTitle:
        page_.title = value;
        break;
      case kPageNamespace:
        page_.namespace_id = NumberIn<std::int32_t>(value, "<ns>");
        break;
      case kPageId:
        page_.id = IdOf(value, "the page's <id>");
        break;
      case kId:
        item_.id = IdOf(value, "<id>");
        break;
      case kParentId:
        revision_.parent_id = IdOf(value, "<parentid>");
        break;
      case kTimestamp:
        item_.time = ParseWideTime(value);
        if (item_.time) break;
        throw BadInput("<timestamp> is {}, not a time such as 2026-01-31T23:59:59Z; mend it",
                       Excerpt(value));
      case kHash:
        text_.StateHash(value);
        break;
      case kUserName:
        item_.actor.name = value;
        break;
      case kUserId:
        item_.actor.id = IdOf(value, "the contributor's <id>");
        break;
      case kLogType:
        entry_.type = value;
        break;
      case kLogAction:
        entry_.action = value;
        break;
      case kLogTitle:
        entry_.title = value;
        break;
      case kLogParameters:
        entry_.parameters = value_;
        break;  // Its first line may be empty.
      default:
        break;
    }
  }

  void Leave(Element element) {
    switch (element) {
      case kSiteInfo:
        titles_ = Titles(site_.namespaces);
        sink_.Add(site_);
        break;
      case kText:
        text_.EndSlot();
        break;
      case kRevision:
        EndRevision();
        break;
      case kLogItem:
        EndLogItem();
        break;
      default:
        break;
    }
  }

  void TakeItem(std::string_view name, auto& record) {
    RequireChild(item_.id > 0, name, "id");
    RequireChild(item_.time.has_value(), name, "timestamp");
    record.id = item_.id;
    record.time = *item_.time;
    record.actor.reset();
    if (!item_.hidden.user && !item_.actor.name.empty()) record.actor = std::move(item_.actor);
    item_ = {};
  }

  void EndRevision() {
    if (!std::exchange(page_.is_split, true)) {
      RequireChild(page_.id > 0, "page", "id");
      RequireChild(!page_.title.empty(), "page", "title");
      revision_.page_id = page_.id;
      revision_.title = titles_.Split(page_.title, page_.namespace_id);
    }
    if (page_.is_redirect) revision_.page_is_redirect = true;
    revision_.hidden = item_.hidden;
    TakeItem("revision", revision_);
    text_.Finish(revision_);
    sink_.Add(revision_);
    revision_ = {.page_id = revision_.page_id, .title = std::move(revision_.title)};
  }

  void EndLogItem() {
    const Entry entry = std::exchange(entry_, {});
    model::LogRecord record{.type = entry.type, .action = entry.action};
    TakeItem("logitem", record);
    if (record.type == "suppress") return;
    bool is_understood = true;
    if (!std::ranges::contains(kUsedLogs, record.type)) {
      record.actor.reset();
    } else if (!entry.is_hidden && !entry.title.empty()) {
      record.title = titles_.Split(entry.title);
      is_understood = ReadLogParameters(entry.parameters, titles_, record);
    }
    sink_.Add(record, is_understood);
  }

  DumpSink& sink_;
  std::vector<Element> open_;
  std::string value_;
  Site site_;
  std::int32_t namespace_id_ = 0;
  Titles titles_;
  Page page_;
  Item item_;
  Entry entry_;
  model::RevisionRecord revision_;
  RevisionText text_;
};

}  // namespace

void ParseDump(const std::string& name, const NextChunk& next, std::span<DumpSink* const> sinks) {
  std::vector<std::unique_ptr<ElementHandler>> handlers;
  for (DumpSink* sink : sinks) handlers.push_back(std::make_unique<DumpHandler>(*sink));
  ParseXml(name, next, handlers);
}

}  // namespace mwhist::sources::xml

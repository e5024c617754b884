#include "model/derive.h"

#include <algorithm>

#include "model/bot_rule.h"
#include "model/row_codec.h"

namespace mwhist::model {
namespace {

std::optional<std::int64_t> NonZero(std::optional<std::int64_t> id) {
  return id == 0 ? std::nullopt : id;
}

PageState PageBefore(const PageChange& change) {
  PageState page = change.page;
  const PageState& prior = change.prior_page;
  if (prior.title) page.title = prior.title;
  const bool other_namespace = prior.namespace_id && prior.namespace_id != page.namespace_id;
  if (other_namespace) page.namespace_id = prior.namespace_id;
  if (other_namespace || prior.namespace_is_content) {
    page.namespace_is_content = prior.namespace_is_content;
  }
  return page;
}

}  // namespace

// The deriving of one event.
class Deriver::Work {
 public:
  Work(Deriver& buffers, const Event& event, const WikiSettings& wiki, RowSink& out)
      : buffers_(buffers), event_(event), wiki_(wiki), out_(out) {}

  void operator()(const PageChange& change) {
    using enum PageChange::Kind;
    switch (change.kind) {
      case kCreate:
        OwnRevision(change);
        OfferPageRow(change, "create");
        OfferPageRow(change, "create-page");
        break;
      case kEdit:
        OwnRevision(change);
        Recover(change, change.prior_revision);
        break;
      case kMove:
        OwnRevision(change);
        Recover(change, change.prior_revision);
        OfferPageRow(change, "move");
        break;
      case kDelete:
        Recover(change, change.revision);
        OfferPageRow(change, "delete");
        StateDeletion(change);
        break;
      case kUndelete:
        OfferPageRow(change, "restore");
        StateDeletion(change);
        break;
      case kVisibilityChange:
        // Its prior state has the flags that it has just replaced.
        return StateVisibility(change.revision.id.value_or(0), change.revision.hidden);
    }
    StateShownHidden(change.revision);
    StateShownHidden(change.prior_revision);
  }

  void operator()(const TagsChange& change) {
    State(LogEntryKind::kTags, Key::OfRevision(change.revision_id), change.tags.packed());
  }

  void operator()(const VisibilityChange& change) {
    StateVisibility(change.revision_id, change.hidden);
  }

  void operator()(const UserChange& change) {
    using enum UserChange::Kind;
    if (wiki_.Covers(change.time)) return;
    const std::string_view type = change.kind == kCreate   ? "create"
                                  : change.kind == kRename ? "rename"
                                                           : "altergroups";
    Row row = NewRow(kEntityUser, type, change.time);
    const User& user = change.user;
    std::optional<User> performer = change.performer;
    // All else about a steward describes their account on the wiki that they acted from.
    if (performer && performer->wiki.value_or(event_.wiki) != WikiOf(event_)) {
      performer = User{.central_id = performer->central_id, .name = performer->name};
    }
    const bool by_self = performer && NonZero(performer->id) && performer->id == user.id;
    if (by_self && change.kind == kGroupsChange && change.prior_groups) {
      performer->groups = change.prior_groups;
    }
    SetActor(row, performer);

    row.user_id = NonZero(user.id);
    row.user_central_id = NonZero(user.central_id);
    row.user_text_historical = user.name;
    row.user_is_anonymous = false;
    row.user_is_temporary = user.is_temp;
    row.user_is_permanent = !user.is_temp;
    row.user_groups_historical = ExplicitGroups(user, buffers_.user_groups_);
    row.user_is_bot_by_historical = BotBy(user.name, user.groups);
    if (change.kind == kCreate) {
      row.user_is_created_by_system = change.is_autocreate;
      row.user_is_created_by_self = !change.is_autocreate && by_self;
      row.user_is_created_by_peer = !change.is_autocreate && performer && !by_self;
    }
    Offer(row, {});
  }

 private:
  Row NewRow(std::string_view entity, std::string_view type, Timestamp time) const {
    Row row;
    row.source = kSourceEvents;
    row.wiki_id = WikiOf(event_);
    row.event_entity = entity;
    row.event_type = type;
    row.event_timestamp = time;
    if (entity != kEntityRevision && !event_.meta_id.empty()) row.event_meta_id = event_.meta_id;
    row.control_map.emplace()[event_.stream()] = event_.delivered;
    return row;
  }

  TextList ExplicitGroups(const User& user, std::string& packed) const {
    packed.clear();
    for (const std::string_view group : user.groups.value_or(TextList())) {
      if (!std::ranges::contains(wiki_.implicit_groups, group)) TextList::Append(packed, group);
    }
    return TextList(packed);
  }

  // An unknown actor leaves every column NULL: unknown is not anonymous.
  void SetActor(Row& row, const std::optional<User>& actor) {
    if (!actor) return;
    const bool has_account = NonZero(actor->id).has_value();
    row.event_user_id = NonZero(actor->id);
    row.event_user_central_id = NonZero(actor->central_id);
    row.event_user_text_historical = actor->name;
    row.event_user_is_anonymous = !has_account;
    row.event_user_is_temporary = has_account && actor->is_temp;
    row.event_user_is_permanent = has_account && !actor->is_temp;
    row.event_user_is_cross_wiki = !has_account && actor->name.value_or("").contains('>');
    row.event_user_registration_timestamp = actor->registered;
    if (has_account) {
      row.event_user_groups_historical = ExplicitGroups(*actor, buffers_.actor_groups_);
    }
    row.event_user_is_bot_by_historical = BotBy(actor->name, row.event_user_groups_historical);
  }

  static void SetPage(Row& row, std::int64_t page_id, const PageState& page) {
    row.page_id = page_id;
    row.page_title_historical = page.title;
    // Prefixes are localised and gendered, so they cannot be matched by name.
    if (page.title && page.namespace_id.value_or(0) != 0) {
      row.page_title_historical = page.title->substr(page.title->find(':') + 1);
    }
    row.page_namespace_historical = page.namespace_id;
    row.page_namespace_is_content_historical = page.namespace_is_content;
  }

  Row RevisionRow(std::int64_t page_id, const PageState& page, const RevisionState& revision) {
    Row row = NewRow(kEntityRevision, "create", revision.time.value_or(event_.delivered));
    SetActor(row, revision.editor);
    SetPage(row, page_id, page);
    row.revision_id = revision.id;
    row.revision_parent_id = NonZero(revision.parent_id);
    row.revision_minor_edit = revision.is_minor;
    row.revision_text_bytes = revision.bytes;
    if (revision.sha1 != "") row.revision_text_sha1 = revision.sha1;
    return row;
  }

  void OwnRevision(const PageChange& change) {
    const RevisionState& revision = change.revision;
    Row row = RevisionRow(change.page_id, change.page, revision);
    if (revision.editor) row.event_user_revision_count = revision.editor->edit_count;
    if (row.revision_parent_id && revision.bytes && change.prior_revision.bytes) {
      row.revision_text_bytes_diff = *revision.bytes - *change.prior_revision.bytes;
    }
    Offer(row, {.hidden = revision.hidden, .is_redirect = change.page.is_redirect});
  }

  void Recover(const PageChange& change, const RevisionState& shown) {
    if (!NonZero(shown.id) || shown.sha1.value_or("").empty() || !shown.time ||
        wiki_.Covers(*shown.time) || out_.HasOwnEvent(*shown.id, *shown.time)) {
      return;
    }
    Offer(RevisionRow(change.page_id, PageBefore(change), shown),
          {.recovered = true, .hidden = shown.hidden});
  }

  void OfferPageRow(const PageChange& change, std::string_view type) {
    if (wiki_.Covers(change.time)) return;
    Row row = NewRow(kEntityPage, type, change.time);
    SetActor(row, change.performer);
    SetPage(row, change.page_id, change.page);
    row.page_is_deleted = change.kind == PageChange::Kind::kDelete;
    const bool is_move = change.kind == PageChange::Kind::kMove;
    Offer(row,
          {.move_revision_id = is_move ? change.revision.id.value_or(0) : 0,
           .is_redirect = change.page.is_redirect},
          change.revision.id);
  }

  // A page row's parent is the page's revision at the time: it puts one second's events in order.
  void Offer(const Row& row, Origin origin, std::optional<std::int64_t> parent_id = {}) {
    std::optional<RowSummary> summary = RowSummary::Of(row);
    if (!summary) return;
    if (parent_id) summary->parent_id = *parent_id;
    origin.delivered = event_.delivered;
    if (summary->key.is_revision()) origin.id = EventId::Of(event_.meta_id);
    origin.has_actor = row.event_user_is_anonymous.has_value();
    origin.uses_namespace_map = row.page_id && !row.page_namespace_is_content_historical;
    buffers_.encoded_.clear();
    EncodeRow(row, buffers_.encoded_);
    origin.content_rank = RankOfContent(buffers_.encoded_);
    out_.Add(CandidateRow{*summary, origin, buffers_.encoded_});
  }

  void StateDeletion(const PageChange& change) {
    const bool deleted = change.kind == PageChange::Kind::kDelete;
    Row page;
    SetPage(page, change.page_id, change.page);
    const Deletion deletion = {
        .time = change.time,
        .deleted = deleted,
        .suppresses = deleted && !change.performer && change.revision.hidden == kAllHidden,
        .title = TitleIdOf(page)};
    State(LogEntryKind::kDeletion, Key::OfPage(change.page_id), deletion.Payload());
  }

  void StateVisibility(std::int64_t revision_id, Hidden hidden) {
    State(LogEntryKind::kVisibility, Key::OfRevision(revision_id),
          Visibility{.hidden = hidden, .stream = event_.stream()}.Payload());
  }

  // A flag that says visible is often stale, but one that says hidden was true when it was sent.
  void StateShownHidden(const RevisionState& shown) {
    if (!shown.id || !shown.hidden.any()) return;
    State(LogEntryKind::kShownHidden, Key::OfRevision(*shown.id),
          Visibility{.hidden = shown.hidden, .stream = Stream::kPageChange}.Payload());
  }

  void State(LogEntryKind kind, Key subject, std::string_view payload) {
    out_.Add(LogEntry{kind, subject, event_.delivered, payload});
  }

  Deriver& buffers_;
  const Event& event_;
  const WikiSettings& wiki_;
  RowSink& out_;
};

std::string_view WikiOf(const Event& event) {
  const auto* change = std::get_if<UserChange>(&event.change);
  const std::string_view own = change != nullptr ? change->user.wiki.value_or("") : "";
  return own.empty() ? event.wiki : own;
}

void Deriver::Derive(const Event& event, const WikiSettings& wiki, RowSink& out) {
  std::visit(Work(*this, event, wiki, out), event.change);
}

}  // namespace mwhist::model

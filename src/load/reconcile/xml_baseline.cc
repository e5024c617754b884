#include "load/reconcile/xml_baseline.h"

#include <fmt/ranges.h>

#include <ranges>

#include "load/reconcile/rebuilt_baseline.h"
#include "sources/baseline/projection.h"
#include "sources/xml/dump.h"

namespace mwhist::load {
namespace {

// Even where most revisions were spam and are deleted, more than one in so many is left.
constexpr std::int64_t kMostIdsPerRevision = 1000;

std::string NameOfWiki(const sources::xml::Site& site, const store::Wikis& given) {
  if (given.size() > 1) {
    throw UsageError("an XML dump holds one wiki, so --wiki takes the one name that it is to have");
  }
  const std::string name = given.empty() ? site.database : *given.begin();
  if (sources::IdentityFault(name, model::kEntityRevision, "create").empty()) return name;
  throw UsageError("the dump does not give its wiki a usable name; choose one with --wiki");
}

std::map<std::int32_t, bool> NamespacesOf(const sources::xml::Site& site,
                                          const std::set<int>& content) {
  if (content.empty()) return {};
  std::map<std::int32_t, bool> namespaces = {{0, false}};
  for (const auto& [id, name] : site.namespaces) namespaces[id] = false;
  for (const int id : content) {
    if (!site.namespaces.empty() && !namespaces.contains(id)) {
      throw UsageError("--content-namespaces names {}, but the dump has only {}", id,
                       fmt::join(namespaces | std::views::keys, ", "));
    }
    namespaces[id] = true;
  }
  return namespaces;
}

std::vector<std::string> UnknownOf(const sources::xml::DumpCounts& counts, bool knows_content) {
  std::vector<std::string> unknown = {
      "deleted revisions, automatic tags, central ids, and accounts that did nothing"};
  if (counts.log_entries == 0) {
    unknown.emplace_back(
        "moves, deletions, registrations, groups, blocks, and earlier titles and names, without "
        "the log dump");
  }
  if (!counts.marks_redirects)
    unknown.emplace_back("which pages are redirects, as the dump marks none");
  if (counts.not_understood > 0) {
    unknown.push_back(fmt::format("the details of {} of the log's entries, which are unreadable",
                                  counts.not_understood));
  }
  if (!knows_content) {
    unknown.emplace_back(
        "which namespaces hold content: only 0 counts, unless --content-namespaces names others");
  }
  return unknown;
}

}  // namespace

std::vector<std::string> WriteXmlBaseline(const store::Workspace& workspace,
                                          const ReconcileRequest& request,
                                          std::span<const io::InputFile> files,
                                          Baseline& baseline) {
  sources::xml::Dump dump(files, workspace.runtime);
  const sources::xml::DumpCounts& counts = dump.counts();
  if (counts.last_time == kLongAgo) {
    throw BadInput("all of {} is dated in the future; check this machine's clock",
                   files.front().name());
  }
  const RebuildRequest wiki{
      .wiki = NameOfWiki(dump.site(), request.baseline.wikis),
      .namespaces = NamespacesOf(dump.site(), request.content_namespaces),
      .site = {dump.site().name, dump.site().page_url, dump.site().namespaces}};
  if (!baseline.month) baseline.end = counts.last_time + std::chrono::seconds(1);
  RebuiltBaseline rebuilt(workspace, wiki, baseline.end);
  if (!dump.GiveRecords(rebuilt.records()) && !request.assume_complete) {
    throw BadInput(
        "{} has only the current revision of each page, and so no history; nothing was published. "
        "Give a dump of all revisions: one made by `dumpBackup --full`, or one named `history`. If "
        "the wiki really has no other revisions, pass --assume-complete",
        files.front().name());
  }
  // A revision that a wrong clock has dated ahead is not to be lost.
  rebuilt.Write(baseline, request.target_file_bytes, [&](const model::Row& row) {
    return row.event_timestamp >= baseline.end &&
           (baseline.month || row.event_entity != model::kEntityRevision);
  });
  baseline.is_from_xml = true;
  baseline.lacks_log = counts.log_entries == 0;
  if (counts.last_revision_id / kMostIdsPerRevision > counts.revisions) {
    baseline.doubts.push_back({{.until = baseline.end},
                               fmt::format("it has {} revisions, where their ids reach {}",
                                           counts.revisions, counts.last_revision_id)});
  }
  return UnknownOf(counts, rebuilt.knows_namespaces());
}

}  // namespace mwhist::load

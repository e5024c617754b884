// What a wiki may answer: a page that names its API, or the API's JSON.

#include "fuzzer.h"
#include "sources/wiki/address.h"
#include "sources/wiki/answer.h"
#include "sources/wiki/reply.h"
#include "sources/wiki/site.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  namespace api = sources::api;
  const io::WebAddress page = api::ParseWikiAddress("wiki.example.org");
  for (const io::WebAddress& address : api::ApiCandidates(page, input)) {
    Require(api::IsApi(address) && !address.IsLoopback());
  }

  simdjson::dom::parser parser;
  const api::Json root = parser.parse(std::string(input));
  if (!api::IsReply(root)) return;
  for (const api::Complaint& warning : api::WarningsOf(root)) {
    Require(!warning.Shown().contains('\x1b'));
  }
  sources::WikiSite site;
  Succeeds([&] { site = api::Description::Read(root).site; });
  const sources::ApiAnswer answer = api::ReadAnswer(root, site);
  for (const model::RevisionRecord& revision : answer.revisions) {
    Require(!revision.hidden.user || !revision.actor);
    Require(!revision.hidden.text || (!revision.bytes && revision.sha1.empty()));
    Require(revision.sha1.empty() || revision.sha1.size() == 31);
  }
  for (const model::LogRecord& entry : answer.log) {
    Require(entry.type != "suppress" && (entry.title || !entry.target));
  }
}

}  // namespace mwhist::fuzz

#include "load/task.h"

#include "iceberg/actions/tasks/codec.h"
#include "iceberg/actions/tasks/rewrite.h"
#include "io/storage.h"
#include "load/reconcile/baseline.h"

namespace mwhist::load {

std::string DoTask(std::string_view message, const Runtime& runtime) {
  return iceberg::AnswerTask(
      message, io::MakeAnyStorage(),
      [&](std::string_view kind, const iceberg::Table& table, const iceberg::Json& task) {
        const auto answer = kind == kBaselineTask ? AnswerBaselineTask : iceberg::AnswerRewriteTask;
        iceberg::Json result = answer(table, task, runtime);
        // The commit is another machine's, and cannot make this one's files durable.
        table.storage().Sync();
        return result;
      });
}

}  // namespace mwhist::load

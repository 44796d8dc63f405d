#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace warpglass::cli;
  return dispatch({{"stats", "Summarise a report in tables", declare_stats},
                   {"query", "Run read-only SQL over a report", declare_query}},
                  argc, argv);
}

#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace warpglass::cli;
  return dispatch({}, argc, argv);
}

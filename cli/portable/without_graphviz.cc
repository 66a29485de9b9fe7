// Graphviz cannot be linked statically, since its layouts are plug-ins. In the portable fg-record,
// each of its functions that fgkit calls is a refusal.
#include "base/errors.h"

extern "C" {

void RefuseGraphviz() {
  throw fg::Error(
      "this portable fg-record has no Graphviz, which call graphs and HTML reports need; record "
      "to a .fgs file, and give that to fg-convert on another machine");
}

#define FG_REFUSED(name) [[gnu::alias("RefuseGraphviz")]] void name()
FG_REFUSED(agattr);
FG_REFUSED(agclose);
FG_REFUSED(agedge);
FG_REFUSED(agfstnode);
FG_REFUSED(agfstout);
FG_REFUSED(aghtmlstr);
FG_REFUSED(agisdirected);
FG_REFUSED(agnameof);
FG_REFUSED(agnode);
FG_REFUSED(agnxtnode);
FG_REFUSED(agnxtout);
FG_REFUSED(agopen);
FG_REFUSED(agread);
FG_REFUSED(agreseterrors);
FG_REFUSED(agseterrf);
FG_REFUSED(agsetfile);
FG_REFUSED(agstrdup_html);
FG_REFUSED(agstrfree);
FG_REFUSED(agwrite);
FG_REFUSED(agxget);
FG_REFUSED(agxset);
FG_REFUSED(gvContext);
FG_REFUSED(gvFreeLayout);
FG_REFUSED(gvLayout);

// These are copied before the first call. None is larger than three pointers.
void* AgDefaultDisc[3];
void* AgIoDisc[3];
void* Agdirected[3];

}  // extern "C"

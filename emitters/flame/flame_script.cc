#include "emitters/flame/flame_script.h"

#include "assets/flame/assets/address.js.h"
#include "assets/flame/assets/browser.js.h"
#include "assets/flame/assets/data.js.h"
#include "assets/flame/assets/describe.js.h"
#include "assets/flame/assets/dom.js.h"
#include "assets/flame/assets/folds.js.h"
#include "assets/flame/assets/label.js.h"
#include "assets/flame/assets/painter.js.h"
#include "assets/flame/assets/picture.css.h"
#include "assets/flame/assets/picture.js.h"
#include "assets/flame/assets/search.js.h"
#include "assets/flame/assets/view.css.h"
#include "assets/flame/assets/view.js.h"
#include "emitters/svg/assets.h"

namespace fg {

std::string FrameBrowserScript() {
  using namespace assets;
  return BundleAssets({kFlameAssetsAddressJs, kFlameAssetsDataJs, kFlameAssetsDescribeJs,
                       kFlameAssetsDomJs, kFlameAssetsFoldsJs, kFlameAssetsLabelJs,
                       kFlameAssetsPainterJs, kFlameAssetsSearchJs, kFlameAssetsBrowserJs});
}

std::string FlamePictureScript() {
  return FrameBrowserScript() +
         BundleAssets({assets::kFlameAssetsViewJs, assets::kFlameAssetsPictureJs});
}

std::string FlameCss(bool live) {
  return BundleAssets({assets::kFlameAssetsPictureCss, live ? assets::kFlameAssetsViewCss : ""});
}

}  // namespace fg

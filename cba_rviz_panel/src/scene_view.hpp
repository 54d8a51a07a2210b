// A still picture of a scene, for looking at the moment of a past decision.
#pragma once

#include <QJsonObject>
#include <QWidget>

namespace cba_rviz_panel {

class SceneView : public QWidget {
public:
  // Hides itself when there is no scene.
  void setScene(const QString & json, const QString & robot);
  QSize minimumSizeHint() const override { return {200, 190}; }

protected:
  void paintEvent(QPaintEvent *) override;

private:
  QJsonObject scene_;
  QString robot_;
};

}  // namespace cba_rviz_panel

// Draws a scene that markers cannot: a recorded moment, or a simulator's own picture.
#pragma once

#include <QJsonObject>
#include <QPixmap>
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
  QString json_, robot_;
  QPixmap picture_;
};

QPixmap fromDataUri(const QString & uri);

}  // namespace cba_rviz_panel

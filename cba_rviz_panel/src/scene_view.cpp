#include "scene_view.hpp"

#include <QJsonArray>
#include <QJsonDocument>
#include <QPainter>
#include <QtMath>
#include <algorithm>

namespace cba_rviz_panel {

QPixmap fromDataUri(const QString & uri) {
  QPixmap pixels;
  pixels.loadFromData(QByteArray::fromBase64(uri.section(',', 1).toLatin1()));
  return pixels;
}

void SceneView::setScene(const QString & json, const QString & robot) {
  if (json != json_) {
    scene_ = QJsonDocument::fromJson(json.toUtf8()).object();
    picture_ = fromDataUri(scene_.value("picture").toString());
  }
  json_ = json;
  robot_ = robot;
  setVisible(!scene_.isEmpty());
  update();
}

void SceneView::paintEvent(QPaintEvent *) {
  const QJsonArray bounds = scene_.value("bounds").toArray();
  const QRectF world(
    QPointF(bounds[0].toDouble(), bounds[1].toDouble()), QPointF(bounds[2].toDouble(), bounds[3].toDouble()));
  if (world.isEmpty()) return;
  const double scale = std::min(width() / world.width(), height() / world.height());
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillRect(rect(), Qt::white);
  QRectF frame(QPointF(), world.size() * scale);
  frame.moveCenter(QRectF(rect()).center());
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  if (!picture_.isNull()) painter.drawPixmap(frame, picture_, picture_.rect());
  const QJsonArray shapes = scene_.value("shapes").toArray();
  for (const QJsonValue shape : shapes) {
    const QString kind = shape["kind"].toString();
    const QColor color(shape["color"].toString());
    const double l = shape["length"].toDouble() * scale / 2, w = shape["width"].toDouble() * scale / 2;
    const QPointF place = (QPointF(shape["x"].toDouble(), shape["y"].toDouble()) - world.center()) * scale;
    painter.resetTransform();
    painter.translate(width() / 2.0 + place.x(), height() / 2.0 - place.y());
    painter.setOpacity(shape["opacity"].toDouble());
    painter.setPen(kind == "ring" || kind == "text" ? QPen(color) : Qt::NoPen);
    painter.setBrush(kind == "ring" ? Qt::NoBrush : QBrush(color));
    if (kind == "text") painter.drawText(QRectF(), Qt::AlignCenter | Qt::TextDontClip, shape["label"].toString());
    painter.rotate(-qRadiansToDegrees(shape["angle"].toDouble()));
    if (kind == "rect") painter.drawRect(QRectF(-l, -w, 2 * l, 2 * w));
    if (kind == "circle" || kind == "ring") painter.drawEllipse(QPointF(), l, l);
    if (kind == "wedge") {
      const int sixteenths = qRound(qRadiansToDegrees(shape["width"].toDouble()) * 16);
      painter.drawPie(QRectF(-2 * l, -2 * l, 4 * l, 4 * l), -sixteenths / 2, sixteenths);
    }
    if (kind == "dots" || kind == "line") {
      const QJsonArray flat = shape["points"].toArray();
      QPolygonF points;
      for (int at = 1; at < flat.size(); at += 2) points << QPointF(flat[at - 1].toDouble(), -flat[at].toDouble()) * scale;
      painter.setPen(QPen(color, 2));
      kind == "dots" ? painter.drawPoints(points) : painter.drawPolyline(points);
    }
    if (kind != "robot") continue;
    const double nose = l - std::min(l, w);
    painter.drawPolygon(QPolygonF({{-l, -w}, {nose, -w}, {l, 0}, {nose, w}, {-l, w}}));
    if (shape["robot"].toString() != robot_) continue;
    painter.setPen(QPen(QColor("#1f5fd1"), 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(QPointF(), std::hypot(l, w) + 3, std::hypot(l, w) + 3);
  }
}

}  // namespace cba_rviz_panel

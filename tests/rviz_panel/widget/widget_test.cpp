// The steps run in order, on three beacon robots that ask at every step.
#include <QtTest>
#include <QtWidgets>
#include <csignal>

#include "seat_link.hpp"
#include "teacher_widget.hpp"

using namespace cba_rviz_panel;

#define SOON(condition) \
  QVERIFY2(QTest::qWaitFor([&] { return condition; }, 60000), QJsonDocument(widget.shown()).toJson(QJsonDocument::Compact))

class WidgetTest : public QObject {
  Q_OBJECT

  TeacherWidget widget;
  SeatLink link{"/cba", widget};
  bool failed = false;

  template<typename Widget>
  Widget * child(const QString & name) { return widget.findChild<Widget *>(name); }
  QString text(const QString & name) { return child<QLabel>(name)->text(); }
  void press(char key) { widget.repaint(), QTest::keyClick(&widget, key); }
  void click(const QString & name) { widget.repaint(), QTest::mouseClick(child<QPushButton>(name), Qt::LeftButton); }
  bool ready() { return !widget.shown()["ready"].toString().isEmpty(); }
  void select(const QString & robot) {
    auto * list = child<QTreeWidget>("robots");
    QTreeWidgetItem * item = list->findItems(robot, Qt::MatchExactly).first();
    list->scrollToItem(item);
    const QRect row = list->visualItemRect(item);
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, row.center());
  }

private Q_SLOTS:
  // After a failure each later step would wait in vain, and the cause would be lost in a time-out.
  void init() {
    if (failed) QSKIP("an earlier step has failed");
  }
  void cleanup() { failed |= QTest::currentTestFailed(); }

  void nothingIsSeenWhileThePanelIsHidden() {
    SOON(widget.shown()["connected"].toBool() && widget.shown()["queue"].toArray().size() == 3);
    QTest::keyClick(&widget, 'w');
    SOON(text("notice").startsWith("Not sent"));
    QVERIFY(!ready());
    widget.show();
    SOON(ready());
    QCOMPARE(child<QTreeWidget>("readings")->topLevelItemCount(), 10);
  }

  void stopsAndReleases() {
    click("stop");
    SOON(text("banner") == "All robots are stopped." && widget.shown()["queue"].toArray().isEmpty());
    press('r');
    SOON(ready() && widget.shown()["queue"].toArray().size() == 3);
  }

  void aKeyAnswersAndAHeldKeyDoesNot() {
    select("robot1");
    SOON(text("heading") == "robot1" && ready());
    QKeyEvent repeat(QEvent::KeyPress, Qt::Key_W, Qt::NoModifier, "w", true);
    QApplication::sendEvent(&widget, &repeat);
    press('a');
    SOON(text("notice") == "robot1: Left");
  }

  void aButtonAnswersAndIsCorrectedOnItsScene() {
    select("robot2");
    SOON(text("heading") == "robot2" && ready());
    click("action 3");
    SOON(text("notice") == "robot2: Search" && widget.shown()["queue"].toArray().size() == 3);
    press('c');
    SOON(text("why").contains("It was told Search") && ready());
    QVERIFY(child<QWidget>("scene")->isVisible());
    press('s');
    SOON(text("notice").startsWith("robot2: relabelled as Stop"));
    SOON(child<QTreeWidget>("robots")->isVisible());
  }

  void setsAutonomyAndHandsBack() {
    select("robot3");
    SOON(text("heading") == "robot3");
    child<QSlider>("autonomy")->setValue(80);
    SOON(text("notice").contains("0.8"));
    press('t');
    SOON(text("notice").contains("confident"));
  }

  void aSeatThatDiesIsStartedAgain() {
    QFile children(QString("/proc/self/task/%1/children").arg(QCoreApplication::applicationPid()));
    QVERIFY(children.open(QIODevice::ReadOnly));
    const int seat = children.readAll().trimmed().toInt();
    QVERIFY(seat > 0);
    ::kill(seat, SIGKILL);
    SOON(text("banner").contains("is not running"));
    SOON(text("banner").isEmpty() && ready());
  }

  void aPictureIsShownWhileItsStateIs() {
    QImage red(4, 3, QImage::Format_RGB32);
    red.fill(Qt::red);
    QBuffer jpeg;
    QVERIFY(red.save(&jpeg, "JPEG"));
    widget.showParts({{"pictures", QJsonArray{QJsonObject{{"uri", "data:image/jpeg;base64," + QString(jpeg.data().toBase64())}}}}});
    QCOMPARE(child<QLabel>("picture")->pixmap(Qt::ReturnByValue).size(), red.size());
    widget.showParts({{"pictures", QJsonArray{}}});
    QVERIFY(!child<QLabel>("picture"));
    const QJsonObject scene{{"bounds", QJsonArray{0, 0, 4, 3}}, {"picture", "data:image/jpeg;base64," + QString(jpeg.data().toBase64())}};
    widget.showParts({{"live_scene", QString(QJsonDocument(scene).toJson())}});
    const QImage drawn = child<QWidget>("scene")->grab().toImage();
    const QColor middle = drawn.pixelColor(drawn.rect().center());
    QVERIFY(middle.red() > 240 && middle.green() < 20);
  }

  void namesStayText() {
    widget.showParts({{"actions", QJsonArray{QJsonObject{{"name", "<b>a&b</b>"}, {"cap", "W"}}}}});
    for (const QLabel * label : widget.findChildren<QLabel *>()) QCOMPARE(label->textFormat(), Qt::PlainText);
    QCOMPARE(child<QPushButton>("action 0")->text(), "<b>a&&b</b> (W)");
  }
};

QTEST_MAIN(WidgetTest)
#include "widget_test.moc"

#include <QtTest>
#include <QtWidgets>
#include <memory>

#include "teacher_widget.hpp"

using namespace cba_rviz_panel;

class WidgetTest : public QObject {
  Q_OBJECT

  std::unique_ptr<TeacherWidget> widget;
  Session session;
  std::vector<Command> sent;

  template<typename Widget>
  Widget * child(const QString & name) { return widget->findChild<Widget *>(name); }
  QString text(const QString & name) { return child<QLabel>(name)->text(); }
  void press(char key) { QTest::keyClick(widget.get(), key); }
  bool sees(const QString & id) { return QTest::qWaitFor([&] { return widget->seen() == id; }, 20000); }
  QString last() const {
    if (sent.empty()) return {};
    const Command & c = sent.back();
    return QStringList{c.verb, c.id, c.action, c.robot, c.key, c.value}.join(' ').simplified();
  }
  void takeOver() {
    session.robots[0].phase = "teleoperation";
    widget->showSession(session);
  }

private Q_SLOTS:
  void init() {
    session = {};
    session.connected = true;
    session.tasks = parseTasks(qgetenv("SESSION_JSON"));
    session.robots = {{"r1", "p", "asking", "confident"}, {"r2", "p", "asking", "confident"}};
    session.queue = {
      {"q1", "r1", "p", {1.5, 1, 2}, "left", "<b>a&b</b>", "torn", 12, {{"left", {4, 0, 0}}}},
      {"q2", "r2", "p", {4, 0, 0}, "", "", "untaught", 3}};
    session.control.epoch = 7;
    sent.clear();
    widget = std::make_unique<TeacherWidget>();
    connect(widget.get(), &TeacherWidget::commanded, [this](const Command & command) { sent.push_back(command); });
    widget->show();
    widget->showSession(session);
  }

  void showsTheQueueAndWhyTheFirstRobotAsks() {
    QCOMPARE(child<QTreeWidget>("robots")->topLevelItem(0)->text(2), "12 s");
    QCOMPARE(text("heading"), "r1");
    QVERIFY(text("why").startsWith("It is torn between left and <b>a&b</b>."));
    QCOMPARE(child<QTreeWidget>("readings")->headerItem()->text(2), "Like: left");
  }

  void namesStayText() {
    for (const QLabel * label : widget->findChildren<QLabel *>()) QCOMPARE(label->textFormat(), Qt::PlainText);
    QVERIFY(child<QPushButton>("action <b>a&b</b>")->text().startsWith("<b>a&&b</b>"));
  }

  void describesValuesAsPythonDoes() {
    const QJsonArray cases = QJsonDocument::fromJson(qgetenv("DESCRIPTIONS_JSON")).array();
    QVERIFY(!cases.isEmpty());
    for (const QJsonValue & c : cases) QCOMPARE(session.tasks["p"].describe(c[0].toInt(), c[1].toDouble()), c[2].toString());
  }

  void oneKeyAnswersAndMovesOn() {
    QVERIFY(sees("q1"));
    press('w');
    QCOMPARE(last(), "demonstrate q1 forward");
    QCOMPARE(text("heading"), "r2");
  }

  void enterAcceptsOnlyASuggestion() {
    QVERIFY(sees("q1"));
    QTest::keyClick(widget.get(), Qt::Key_Return);
    QVERIFY(sees("q2"));
    QTest::keyClick(widget.get(), Qt::Key_Return);
    QCOMPARE(last(), "demonstrate q1 left");
  }

  void aKeyAsTheRequestChangesLabelsNothing() {
    QVERIFY(sees("q1"));
    session.queue.erase(session.queue.begin());
    widget->showSession(session);
    press('w');
    QVERIFY(sent.empty());
    QVERIFY(text("notice").startsWith("Not sent"));
  }

  void aReorderedQueueKeepsTheRequest() {
    std::swap(session.queue[0], session.queue[1]);
    widget->showSession(session);
    QVERIFY(sees("q1"));
  }

  void aHeldKeyDoesNothing() {
    QVERIFY(sees("q1"));
    QKeyEvent repeat(QEvent::KeyPress, Qt::Key_W, Qt::NoModifier, "w", true);
    QApplication::sendEvent(widget.get(), &repeat);
    QVERIFY(sent.empty());
  }

  void aRefusedAnswerComesBack() {
    QVERIFY(sees("q1"));
    QTRY_VERIFY_WITH_TIMEOUT(child<QPushButton>("action left")->isEnabled(), 20000);
    QTest::mouseClick(child<QPushButton>("action left"), Qt::LeftButton);
    QCOMPARE(last(), "demonstrate q1 left");
    widget->showReply(sent.back(), false, "the disk is full");
    QCOMPARE(text("notice"), "Refused: the disk is full");
    QCOMPARE(child<QTreeWidget>("robots")->topLevelItem(0)->text(0), "r1");
  }

  void correctsAPastDecisionOnItsScene() {
    press('c');
    QCOMPARE(last(), "history r1");
    widget->showHistory("r1", {
      {"d2", "p", {1, 0, 0}, "left", "", true, 1},
      {"d1", "p", {2, 0, 0}, "left", "", true, 5, qgetenv("SCENE_JSON")}});
    QTest::keyClick(widget.get(), Qt::Key_Down);
    QVERIFY(sees("d1"));
    const QImage scene = child<QWidget>("scene")->grab().toImage();
    QCOMPARE(scene.pixelColor(scene.rect().center()).name(), "#00aa00");
    press('w');
    QCOMPARE(last(), "correct d1 forward");
    press('u');
    QCOMPARE(last(), "undo");
  }

  void releaseNamesTheStopThatWasSeen() {
    press('r');
    QVERIFY(sent.empty());
    session.control = {8, true};
    widget->showSession(session);
    QCOMPARE(text("banner"), "All robots are stopped.");
    press('r');
    QCOMPARE(last(), "release");
    QCOMPARE(sent.back().epoch, 8u);
  }

  void onlyStopWorksWithoutAConnection() {
    QVERIFY(sees("q1"));
    session.connected = false;
    widget->showSession(session);
    QVERIFY(child<QLabel>("banner")->isVisible());
    for (char key : {'w', 'u', 'p', 'n', 't', 'c', 'x'}) press(key);
    QCOMPARE(sent.size(), 1u);
    QCOMPARE(last(), "stop_all");
  }

  void takesOverAndSetsAutonomy() {
    press('t');
    QCOMPARE(last(), "configure r1 phase teleoperation");
    takeOver();
    press('t');
    QCOMPARE(last(), "configure r1 phase confident");
    child<QSlider>("autonomy")->setValue(80);
    QCOMPARE(last(), "configure r1 autonomy 0.8");
  }

  void coastsOnlyDuringLiveDriving() {
    takeOver();
    QVERIFY(sees("q1"));
    QVERIFY(sent.empty());
    press('.');
    QTRY_COMPARE_WITH_TIMEOUT(last(), "demonstrate q1 forward", 20000);
    press('a');
    session.queue[0].id = "q3";
    widget->showSession(session);
    QCOMPARE(last(), "demonstrate q3 left");
    QFocusEvent away(QEvent::FocusOut);
    QApplication::sendEvent(widget.get(), &away);
    session.queue[0].id = "q4";
    widget->showSession(session);
    QVERIFY(sees("q4"));
    QCOMPARE(sent.size(), 2u);
  }
};

QTEST_MAIN(WidgetTest)
#include "widget_test.moc"

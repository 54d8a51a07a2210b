#include "ros_link.hpp"

#include <QPointer>
#include <QUuid>
#include <cba_msgs/msg/control.hpp>
#include <cba_msgs/msg/fleet.hpp>
#include <cba_msgs/msg/queue.hpp>
#include <cba_msgs/srv/command.hpp>
#include <cba_msgs/srv/configure.hpp>
#include <cba_msgs/srv/history.hpp>
#include <cba_msgs/srv/input.hpp>
#include <std_srvs/srv/trigger.hpp>

#include "teacher_widget.hpp"

namespace cba_rviz_panel {
namespace {

namespace msg = cba_msgs::msg;
namespace srv = cba_msgs::srv;
using std_srvs::srv::Trigger;

constexpr int kSilenceMs = 3000;
constexpr int kRetryMs = 500;
// A command that arrived later than this would move a robot when its teacher no longer expects it.
constexpr int kPatienceMs = 3000;

const QStringList kInputs{"demonstrate", "correct", "undo"};
const QStringList kControls{"stop_all", "release", "pause", "resume", "new_episode"};

QString text(const std::string & value) { return QString::fromStdString(value); }
std::string service(const QString & verb) { return "teacher/" + verb.toStdString(); }
rclcpp::QoS latched() { return rclcpp::QoS(1).reliable().transient_local(); }

Request toRequest(const msg::QueueItem & item) {
  const auto & r = item.request;
  Request request{
    text(r.id), text(r.robot), text(r.policy), r.state, text(r.suggestion), text(r.rival), text(r.reason), item.waited};
  for (const auto & entry : item.similar) request.similar.push_back({text(entry.action), entry.state});
  return request;
}

std::vector<Decision> toDecisions(const srv::History::Response & history) {
  std::vector<Decision> decisions;
  for (size_t index = 0; index < history.decisions.size(); ++index) {
    const auto & d = history.decisions[index];
    Decision decision{text(d.id), text(d.policy), d.state, text(d.action), "", d.chooser == "robot"};
    if (index < history.ages.size()) decision.age = history.ages[index];
    if (index < history.scenes.size()) decision.scene = text(history.scenes[index]);
    if (index < history.corrections.size()) decision.corrected = text(history.corrections[index]);
    decisions.push_back(decision);
  }
  return decisions;
}

}  // namespace

template<typename Message>
void RosLink::subscribe(const std::string & topic, std::function<void(const Message &)> read) {
  subscriptions_.push_back(node_->create_subscription<Message>(prefix_ + topic, latched(), [this, read](const Message & message) {
    read(message);
    widget_.showSession(session_);
  }));
}

template<typename Service>
typename rclcpp::Client<Service>::SharedPtr RosLink::client(const std::string & name) {
  auto & known = clients_[name];
  if (!known) known = node_->create_client<Service>(prefix_ + name);
  return std::static_pointer_cast<rclcpp::Client<Service>>(known);
}

// Repeats a request until it is answered, since a reply can be lost. The timer lives as long as the call.
template<typename Service>
void RosLink::call(
  const Command & command, const std::string & name, const typename Service::Request & request,
  std::function<void(const typename Service::Response &)> done) {
  const QPointer<QTimer> retry = new QTimer(this);
  const auto finish = [retry] {
    const bool open = retry && retry->isActive();
    if (open) {
      retry->stop();
      retry->deleteLater();
    }
    return open;
  };
  // The teacher node must hear of a stop even if it comes back much later.
  const QDeadlineTimer patience(name == service("stop_all") ? -1 : kPatienceMs);
  const auto attempt = [=, target = client<Service>(name)] {
    target->prune_requests_older_than(std::chrono::system_clock::now() - std::chrono::milliseconds(kPatienceMs));
    if (patience.hasExpired()) {
      if (finish()) widget_.showReply(command, false, "no reply from " + text(name) + ".");
    } else if (target->service_is_ready()) {
      target->async_send_request(
        std::make_shared<typename Service::Request>(request),
        [=](typename rclcpp::Client<Service>::SharedFuture reply) { if (finish()) done(*reply.get()); });
    }
  };
  connect(retry, &QTimer::timeout, this, attempt);
  retry->start(kRetryMs);
  attempt();
}

template<typename Service>
void RosLink::input(const Command & command, typename Service::Request request) {
  request.input_id = QUuid::createUuid().toString(QUuid::Id128).toStdString();
  call<Service>(command, service(command.verb), request, [this, command](const auto & reply) {
    widget_.showReply(command, reply.accepted, text(reply.message));
  });
}

RosLink::RosLink(rclcpp::Node::SharedPtr node, const std::string & session_namespace, TeacherWidget & widget)
: node_(std::move(node)), prefix_(session_namespace + "/"), widget_(widget) {
  // Made now, so that discovery is over before the first key.
  for (const QString & verb : kInputs) client<srv::Input>(service(verb));
  for (const QString & verb : kControls) client<srv::Command>(service(verb));
  client<srv::Configure>(service("configure"));
  client<srv::History>(service("history"));
  selection_ = node_->create_publisher<std_msgs::msg::String>(prefix_ + "markers/selected", latched());

  subscribe<std_msgs::msg::String>("teacher/session", [this](const auto & json) {
    session_.tasks = parseTasks(QByteArray::fromStdString(json.data));
  });
  subscribe<msg::Control>("teacher/control", [this](const auto & control) {
    session_.control = {control.epoch, control.stopped, control.paused, control.repositioning};
  });
  subscribe<msg::Queue>("teacher/queue", [this](const auto & queue) {
    session_.picking = queue.order == "pick";
    session_.queue.clear();
    for (const auto & item : queue.items) session_.queue.push_back(toRequest(item));
  });
  subscribe<msg::Fleet>("teacher/fleet", [this](const auto & fleet) {
    silence_.setRemainingTime(kSilenceMs);
    session_.connected = true;
    session_.problem = text(fleet.problem);
    session_.robots.clear();
    for (const auto & r : fleet.robots) {
      session_.robots.push_back({text(r.name), text(r.policy), text(r.activity), text(r.phase), r.autonomy, r.state});
    }
  });

  connect(&widget_, &TeacherWidget::commanded, this, &RosLink::send);
  connect(&widget_, &TeacherWidget::selected, this, [this](const QString & robot) {
    selection_->publish(std_msgs::msg::String().set__data(robot.toStdString()));
  });
  connect(&watchdog_, &QTimer::timeout, this, [this] {
    if (!session_.connected || !silence_.hasExpired()) return;
    session_.connected = false;
    widget_.showSession(session_);
  });
  watchdog_.start(kRetryMs);
  widget_.showSession(session_);
}

void RosLink::send(const Command & command) {
  const std::string robot = command.robot.toStdString();
  if (kInputs.contains(command.verb)) {
    input<srv::Input>(command, srv::Input::Request().set__id(command.id.toStdString()).set__action(command.action.toStdString()));
  } else if (kControls.contains(command.verb)) {
    input<srv::Command>(command, srv::Command::Request().set__epoch(command.epoch));
  } else if (command.verb == "configure") {
    input<srv::Configure>(command,
      srv::Configure::Request().set__robot(robot).set__key(command.key.toStdString()).set__value(command.value.toStdString()));
  } else if (command.verb == "history") {
    call<srv::History>(command, service(command.verb), srv::History::Request().set__robot(robot),
      [this, command](const auto & history) { widget_.showHistory(command.robot, toDecisions(history)); });
  }
  if (command.verb != "stop_all") return;
  // Robots keep acting without their teacher node, so a stop that it does not confirm goes to each body.
  QTimer::singleShot(session_.connected ? kRetryMs : 0, this, [this, command, epoch = session_.control.epoch] {
    if (session_.connected && (session_.control.stopped || session_.control.epoch != epoch)) return;
    for (const Robot & body : session_.robots) {
      call<Trigger>(command, body.name.toStdString() + "/stop", Trigger::Request(), [](const auto &) {});
    }
  });
}

}  // namespace cba_rviz_panel
